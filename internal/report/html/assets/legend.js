// A figure's keys, which are also its filter, and its colour scale.

/**
 * Adds a button for each key. That of a class acts on the whole page, and any other on its own figure.
 * @param {HTMLElement} element
 * @param {Key[]} keys
 * @param {Scene} scene
 * @param {Set<string | undefined>} hiddenLines
 */
function addLegend(element, keys, scene, hiddenLines) {
  const classes = [...scene.classes.keys()];
  if (keys.some((key) => key.class >= 0)) {
    addButton(element, "All", "Show every class", () => scene.hide([])).className = "all";
    addButton(element, "None", "Hide every class, and then pick some", () => scene.hide(classes)).className = "none";
  }
  for (const key of keys) {
    const button = addButton(element, key.label ?? "", "Show or hide", () => {
      if (key.class >= 0) toggle(scene.hidden, key.class);
      else toggle(hiddenLines, key.label);
      scene.hide(scene.hidden);
    });
    button.className = "key";
    const swatch = d3.select(button).datum(key).append("svg").lower().attr("viewBox", "-9 -7 18 14").append("path");
    const filled = key.marker && !isStroked(key.marker);
    swatch.attr("d", key.marker ? markerPath(key.marker, 4.5) : "M-9,0H9").attr("fill", filled ? key.colour : "none")
      .attr("stroke", filled ? "none" : key.colour).attr("stroke-width", 2).attr("stroke-dasharray", key.dashed && !key.marker ? "5 2" : null);
  }
}

/**
 * Adds the keys of the scene's colouring, and says which points are grey or hidden.
 * @param {HTMLElement} element
 * @param {Colouring} colouring
 * @param {Scene} scene
 */
function addColouringKeys(element, { name, categories = [], rowCount }, scene) {
  const maxKeyCount = 60; // Later categories repeat the styles.
  if (categories.length) addElement(element, "span", "column-name", name);
  const keys = categories.slice(0, maxKeyCount).map((category) => ({ ...category, label: category.name, class: -1 }));
  addLegend(element, keys, scene, scene.hiddenCategories);
  if (categories.length > maxKeyCount) addElement(element, "span", "muted", `and ${categories.length - maxKeyCount} more`);
  if (rowCount < scene.drawnRowCount) {
    const sample = `${formatCount(rowCount)} of the ${formatCount(scene.drawnRowCount)} drawn rows`;
    addElement(element, "span", "muted", `The page has this column for ${sample}; the others are grey. report --colour draws all.`);
  }
  const hiddenCount = scene.hidden.size;
  if (hiddenCount) addButton(element, `Show ${hiddenCount} hidden class${hiddenCount > 1 ? "es" : ""}`, "", () => scene.hide([]));
}

/**
 * Adds a button after a legend that removes its height limit. The button is shown while that limit cuts the legend.
 * @param {HTMLElement} legend
 */
function addLegendExpander(legend) {
  const button = addButton(/** @type {Element} */ (legend.parentElement), "", "", () => {
    legend.classList.toggle("expanded");
    update();
  });
  button.className = "legend-expander";
  const update = () => {
    const isExpanded = legend.classList.contains("expanded");
    button.hidden = !isExpanded && legend.scrollHeight <= legend.clientHeight + 1;
    button.textContent = isExpanded ? "Shorten the legend" : `Show all ${legend.querySelectorAll(".key").length} entries of the legend`;
  };
  new ResizeObserver(() => requestAnimationFrame(update)).observe(legend);
  new MutationObserver(() => requestAnimationFrame(update)).observe(legend, { childList: true });
  button.hidden = true;
}

/**
 * Shows which keys are hidden.
 * @param {HTMLElement} element
 * @param {Scene} scene
 * @param {Set<string | undefined>} hiddenLines
 */
function markLegend(element, scene, hiddenLines) {
  d3.select(element).selectAll(".key")
    .attr("aria-pressed", (/** @type {Key} */ key) => !(key.class >= 0 ? scene.hidden.has(key.class) : hiddenLines.has(key.label)));
}

/**
 * @template T
 * @param {Set<T>} set
 * @param {T} member
 */
function toggle(set, member) {
  if (!set.delete(member)) set.add(member);
}

/**
 * @param {HTMLElement} element
 * @param {Scale} scale
 */
function addColourBar(element, scale) {
  const [length, margin] = [220, 20];
  const bar = addElement(element, "div", "colour-bar");
  addElement(bar, "span", "", scale.label);
  const svg = d3.select(bar).append("svg").attr("viewBox", [-margin, 0, length + 2 * margin, 30]);
  const [place, colour] = [d3.scaleLinear([scale.min, scale.max], [0, length]), colourScale(scale)];
  for (const x of d3.range(0, length, 2)) {
    svg.append("rect").attr("x", x).attr("width", 2.5).attr("height", 10).attr("fill", colour(place.invert(x + 1)));
  }
  svg.append("g").attr("transform", "translate(0,10)").call(withTicks(d3.axisBottom(place), scale, 4));
  removeOverlappingLabels(bar.querySelectorAll("text"));
}
