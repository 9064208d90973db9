// Building elements. Text only ever enters a page as textContent, so none of a user's can become markup.

/**
 * Appends a new element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 */
function addElement(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

/**
 * @param {Element} parent
 * @param {string} text
 * @param {string} title
 * @param {() => void} onClick
 */
function addButton(parent, text, title, onClick) {
  const button = addElement(parent, "button", "", text);
  button.title = title;
  button.addEventListener("click", onClick);
  return button;
}

/** @type {WeakMap<Element, any>} */
const keptViews = new WeakMap();

/**
 * Returns what `make` built in an element the first time. It is how a view outlives new data.
 * @template View
 * @param {Element} element
 * @param {() => View} make
 * @returns {View}
 */
function viewIn(element, make) {
  if (!keptViews.has(element)) {
    element.replaceChildren();
    keptViews.set(element, make());
  }
  return keptViews.get(element);
}

/** @type {WeakMap<Element, string>} */
const shownData = new WeakMap();

/**
 * Empties an element and calls `fill`, unless it shows this data already. So a reader's selection and focus last.
 * @param {Element} element
 * @param {unknown} data
 * @param {() => void} fill
 */
function refill(element, data, fill) {
  const text = JSON.stringify(data);
  if (shownData.get(element) === text) return;
  shownData.set(element, text);
  element.replaceChildren();
  fill();
}

/** @param {number} value */
function formatNumber(value) {
  return d3.format(".4~g")(value);
}

/** @param {number} count */
function formatCount(count) {
  return count.toLocaleString("en");
}

/**
 * Appends a table in a box that scrolls, and above it a hint that says in which directions the box cuts the table.
 * @param {Element} parent
 * @param {string} className
 */
function addScrollingTable(parent, className) {
  const hint = addElement(parent, "p", "hint overflow-hint");
  const scroller = addElement(parent, "div", "scroller");
  scroller.tabIndex = 0;
  const table = addElement(scroller, "table", className);
  const updateHint = () => {
    const hiddenParts = [];
    if (scroller.scrollHeight > scroller.clientHeight + 1) hiddenParts.push("down for more rows");
    if (scroller.scrollWidth > scroller.clientWidth + 1) hiddenParts.push("sideways for more columns");
    hint.hidden = !hiddenParts.length;
    hint.textContent = `Scroll the table ${hiddenParts.join(", and ")}.`;
  };
  const observer = new ResizeObserver(() => requestAnimationFrame(updateHint));
  for (const element of [scroller, table]) observer.observe(element);
  updateHint();
  return table;
}

/**
 * Removes each SVG text that overlaps an earlier one.
 * @param {Iterable<Element>} labels
 */
function removeOverlappingLabels(labels) {
  const minGap = 2;
  /** @type {DOMRect[]} */
  const keptBoxes = [];
  for (const { label, box } of Array.from(labels, (label) => ({ label, box: label.getBoundingClientRect() }))) {
    const overlaps = keptBoxes.some((kept) =>
      box.left < kept.right + minGap && kept.left < box.right + minGap && box.top < kept.bottom && kept.top < box.bottom);
    if (overlaps) label.remove();
    else keptBoxes.push(box);
  }
}
