// Where a study's numbers came from.

/** @typedef {{facts: {name: string, values: string[]}[], trials: string[][]}} Provenance */

/**
 * @param {Element} element
 * @param {Provenance} provenance
 */
function drawProvenance(element, { facts, trials: [header, ...trials] }) {
  const view = viewIn(element, () => {
    const list = addElement(element, "dl", "facts");
    const details = addElement(element, "details");
    details.open = trials.length <= 30;
    addElement(details, "summary", "", "Each trial's ID and digest");
    return { list, table: addScrollingTable(details, "trials") };
  });
  refill(view.list, facts, () => {
    for (const { name, values } of facts) {
      addElement(view.list, "dt", "", name);
      addElement(view.list, "dd", "id", values.join("\n"));
    }
  });
  refill(view.table, trials, () => {
    const head = view.table.createTHead().insertRow();
    for (const title of header) addElement(head, "th", "", title);
    const body = view.table.createTBody();
    for (const trial of trials) {
      const line = addElement(body, "tr");
      for (const cell of trial) addElement(line, "td", "", cell);
    }
  });
}
