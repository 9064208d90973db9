// The results table.

/**
 * @typedef {{selected: boolean, infeasible?: boolean, method: string, latent: number, params: string, scores: string[] | null,
 *   trial: string, gaps?: {state: string, text: string}[]}} ResultRow
 * @typedef {{below: number, label: string, scores: string[], setting: string}} Paper
 * @typedef {{columns: {title: string, meaning: string}[], rows: ResultRow[], papers?: Paper[], notes: string[] | null,
 *   omits_latent?: boolean}} Table
 */

/**
 * @param {Element} element
 * @param {Table} table
 */
function drawTable(element, table) {
  const view = viewIn(element, () => {
    const filter = addElement(element, "label", "winners-only");
    addElement(filter, "input").type = "checkbox";
    filter.append(" Winners only");
    const results = addScrollingTable(element, "results");
    addEventListener("resize", () => fitResults(results));
    return { filter, results, notes: addElement(element, "div") };
  });
  view.filter.hidden = !table.rows.some((row) => row.selected) || table.rows.every((row) => row.selected);
  refill(view.results, table, () => {
    fillResults(view.results, table);
    fitResults(view.results);
  });
  refill(view.notes, [table.notes, table.columns], () => {
    const list = addElement(view.notes, "ul", "notes");
    for (const note of table.notes ?? []) addElement(list, "li", "", note);
    const glossary = addElement(view.notes, "details");
    addElement(glossary, "summary", "", "What the columns mean");
    const meanings = addElement(glossary, "dl", "facts");
    for (const { title, meaning } of [...table.columns, { title: "-", meaning: "the score does not apply" }]) {
      addElement(meanings, "dt", "", title);
      addElement(meanings, "dd", "", meaning);
    }
  });
}

/**
 * Puts each deviation under its mean if the table is too wide otherwise.
 * @param {HTMLTableElement} results
 */
function fitResults(results) {
  const overflows = () => results.offsetWidth > (results.parentElement?.clientWidth ?? 0) + 1;
  results.classList.remove("tight");
  results.classList.toggle("tight", overflows());
}

/**
 * @param {HTMLTableElement} results
 * @param {Table} table
 */
function fillResults(results, { columns, rows, papers = [], omits_latent: omitsLatent }) {
  const head = results.createTHead().insertRow();
  addElement(head, "th", "method", "method");
  if (!omitsLatent) addElement(head, "th", "number", "m");
  addElement(head, "th", "", "parameters");
  for (const column of columns) addElement(head, "th", "number", column.title).title = column.meaning;
  addElement(head, "th", "", "trial");

  const body = results.createTBody();
  rows.forEach((row, i) => {
    const line = addElement(body, "tr", row.selected ? "winner" : "");
    line.classList.toggle("first", row.method !== rows[i - 1]?.method || row.latent !== rows[i - 1].latent);
    line.classList.toggle("infeasible", Boolean(row.infeasible));
    addElement(line, "td", "method", row.method + (row.selected ? " *" : row.infeasible ? " !" : ""));
    if (!omitsLatent) addElement(line, "td", "number", String(row.latent));
    addElement(line, "td", "params", row.params);
    for (const score of row.scores ?? []) {
      const [mean, deviation] = score.split(" ± ");
      const cell = addElement(line, "td", "number", mean);
      if (deviation) addElement(cell, "small", "", ` ± ${deviation}`);
    }
    if (!row.scores && columns.length) addGaps(line, row, columns.length);
    addElement(line, "td", "id", row.trial);
    if ((row.scores || !columns.length) && row.gaps) {
      const leadingCount = omitsLatent ? 2 : 3;
      const below = addElement(body, "tr", row.selected ? "winner" : "");
      addElement(below, "td").colSpan = leadingCount;
      addGaps(below, row, head.cells.length - leadingCount);
    }
    const paper = papers.find((paper) => paper.below === i);
    if (paper) addPaper(addElement(body, "tr", row.selected ? "paper winner" : "paper"), paper, head.cells.length);
  });
}

/**
 * @param {HTMLTableRowElement} line
 * @param {Paper} paper
 * @param {number} columns
 */
function addPaper(line, { label, scores, setting }, columns) {
  addElement(line, "td", "source", label).colSpan = 3;
  for (const score of scores) addElement(line, "td", "number", score);
  addElement(line, "td", "setting", setting).colSpan = columns - 3 - scores.length;
}

/**
 * Says, in one cell across some columns, why a row lacks scores.
 * @param {HTMLTableRowElement} line
 * @param {ResultRow} row
 * @param {number} columns
 */
function addGaps(line, row, columns) {
  const cell = addElement(line, "td", "gaps");
  cell.colSpan = columns;
  for (const gap of row.gaps ?? []) addElement(cell, "div", "", gap.text).dataset.state = gap.state;
}
