// Small parts that several views have.

/**
 * The address of a view.
 * @param {string} view
 * @param {Record<string, string>} query
 */
export function address(view, query) {
  return `#${view}?${new URLSearchParams(query)}`;
}

/**
 * @param {Element} parent
 * @param {string} text
 * @param {string} href Any but a view's opens in a new tab.
 */
export function addLink(parent, text, href, className = "") {
  const link = addElement(parent, "a", className, text);
  link.href = href;
  if (!href.startsWith("#")) link.target = "_blank";
  return link;
}

/**
 * @param {Element} parent
 * @param {string} state
 */
export function addState(parent, state) {
  addElement(parent, "span", "state", state).dataset.state = state;
}

/**
 * Draws shares of a whole side by side, each in the colour of its state.
 * @param {Element} parent
 * @param {Record<string, number>} counts
 */
export function addBar(parent, counts) {
  const bar = addElement(parent, "div", "bar");
  for (const state of ["done", "pruned", "diverged", "failed", "running", "cancelled", "pending"].filter((state) => counts[state])) {
    const share = addElement(bar, "i");
    share.dataset.state = state;
    share.style.flexGrow = String(counts[state]);
  }
}

/** @param {string | undefined} time */
export function formatTime(time) {
  return time ? d3.timeFormat("%Y-%m-%d %H:%M:%S")(new Date(time)) : "";
}

/**
 * Fills an element with a table, unless it shows these rows already. On a narrow screen each row is a card.
 * @template Row
 * @param {Element} element
 * @param {Row[]} rows
 * @param {string} none What to say if there are no rows.
 * @param {Record<string, (row: Row, cell: HTMLElement) => unknown>} columns By title. Each returns text, or fills its cell.
 */
export function drawRows(element, rows, none, columns) {
  refill(element, rows, () => {
    if (rows.length === 0) return addElement(element, "p", "muted", none);
    const table = addElement(element, "table", "rows");
    const head = table.createTHead().insertRow();
    for (const title of Object.keys(columns)) addElement(head, "th", "", title);
    const body = table.createTBody();
    for (const row of rows) {
      const line = body.insertRow();
      for (const [title, fill] of Object.entries(columns)) {
        const cell = line.insertCell();
        cell.dataset.title = title;
        const text = fill(row, cell);
        if (typeof text === "string") cell.textContent = text;
      }
    }
  });
}
