// The report: its sections in order, and their index.

/** Fills report.html from the JSON in it. */
function drawReport() {
  const read = (/** @type {string} */ id) => JSON.parse(document.getElementById(id)?.textContent ?? "");
  /** @type {{table: Table, graph: GraphNode[], provenance: Provenance}} */
  const study = read("study-json");
  /** @type {Views} */
  const views = read("views-json") ?? {};
  drawTable(addElement(addSection("Results"), "div"), study.table);

  const scene = new Scene(views);
  if (scene.drawnRowCount) addRowControls(document.getElementsByClassName("toolbar")[0], scene);
  let first = true;
  for (const [title, figures] of d3.group(views.figures ?? [], (/** @type {Figure} */ figure) => figure.section)) {
    const section = addSection(title);
    if (first) {
      addElement(section, "p", "hint",
        "Point at a plot for details. Ctrl and the wheel, or a pinch, zooms; dragging moves it, or turns it in 3-D; " +
        `a double click resets it.${views.classes ? " A click on a class hides it in every figure." : ""}`);
      first = false;
    }
    for (const figure of figures) {
      const element = addElement(section, "div");
      element.id = `figure-${figure.id}`;
      drawFigure(element, figure, scene);
    }
  }

  const jobs = addSection("Jobs");
  addElement(jobs, "p", "caption",
    "An arrow leads to the jobs that read a result, and each square is a job. A cache hit was in the store before " +
    "the study was last submitted. Times are those of the computation, whenever it ran.");
  drawGraph(addElement(jobs, "div"), study.graph);
  drawProvenance(addElement(addSection("Provenance"), "div"), study.provenance);
}

/**
 * Adds the boxes that choose the column to colour by and the row to highlight.
 * @param {Element} toolbar
 * @param {Scene} scene
 */
function addRowControls(toolbar, scene) {
  const controls = addElement(toolbar, "div", "row-controls");
  const columns = scene.columnGroups.flatMap((group) => group.columns);
  const classColumn = columns.find((column) => column.is_class);
  const names = columns.map((column) => column.name);
  addSearchBox(controls, "colour-by", "Colour by", classColumn?.name ?? "a column", names, (query) => {
    const normalized = query.trim().toLowerCase();
    const column = columns.find(({ name }) => name === query) ?? columns.find(({ name }) => name.toLowerCase() === normalized);
    scene.colourBy(column);
    return column || !normalized ? "" : `No column is named “${query}”.`;
  });

  const ids = scene.rows.ids ?? [];
  addSearchBox(controls, "find-row", "Find row", ids.length ? "its id" : "its index, from 0", ids, (query) => {
    const rows = scene.findRows(query);
    scene.highlight(rows);
    if (rows.length || !query.trim()) return describeFoundRows(scene, rows);
    if (!ids.length) return `No row has the index “${query}”.`;
    if (scene.drawnRowCount === scene.splitOf.length) return `No row has the id “${query}”.`;
    return `None of the ${formatCount(scene.drawnRowCount)} drawn rows of ${formatCount(scene.splitOf.length)} has the id “${query}”.`;
  });
}

/**
 * Returns the class and the position of the first few of `rows`.
 * @param {Scene} scene
 * @param {number[]} rows
 */
function describeFoundRows(scene, rows) {
  const maxListedCount = 3;
  const texts = rows.slice(0, maxListedCount).map((row) => {
    const className = scene.classes[scene.classOf[row]]?.name;
    const position = `${scene.rows.splits?.[scene.splitOf[row]]}, row ${scene.sourceOf[row]} of its file`;
    return className === undefined ? position : `${className} (${position})`;
  });
  if (rows.length > maxListedCount) texts.push(`and ${rows.length - maxListedCount} more`);
  return texts.join("; ");
}

/**
 * Adds a text box that suggests those of `choices` that contain its text, and below it the message that `onInput` returns.
 * @param {Element} parent
 * @param {string} id
 * @param {string} labelText
 * @param {string} placeholder
 * @param {string[]} choices
 * @param {(query: string) => string} onInput
 */
function addSearchBox(parent, id, labelText, placeholder, choices, onInput) {
  const maxSuggestionCount = 50;
  const input = addElement(addElement(parent, "label", "", labelText), "input");
  Object.assign(input, { id, placeholder, type: "search", autocomplete: "off", spellcheck: false });
  const suggestions = addElement(parent, "datalist");
  suggestions.id = `${id}-suggestions`;
  input.setAttribute("list", suggestions.id);
  const message = addElement(parent, "output");
  message.htmlFor.add(id);
  const updateSuggestions = () => {
    const query = input.value.trim().toLowerCase();
    const matches = choices.filter((choice) => choice && choice.toLowerCase().includes(query));
    const ranked = d3.sort(matches, (/** @type {string} */ choice) => !choice.toLowerCase().startsWith(query));
    suggestions.replaceChildren(...ranked.slice(0, maxSuggestionCount).map((/** @type {string} */ choice) => new Option("", choice)));
  };
  input.addEventListener("focus", updateSuggestions);
  input.addEventListener("input", () => {
    updateSuggestions();
    message.textContent = onInput(input.value);
  });
}

/** @param {string} title */
function addSection(title) {
  const [main, index] = ["main", "nav"].map((tag) => document.getElementsByTagName(tag)[0]);
  const section = addElement(main, "section");
  section.id = title.toLowerCase().replaceAll(" ", "-");
  addElement(section, "h2", "", title);
  const link = addElement(index, "a", "", title);
  link.href = `#${section.id}`;
  const reading = { rootMargin: "-15% 0px -84% 0px" }; // A line near the top of the window.
  new IntersectionObserver((changes) => link.classList.toggle("current", changes[changes.length - 1].isIntersecting), reading).observe(section);
  return section;
}
