// The list of studies.

import { addBar, addLink, address, addState, drawRows, formatTime } from "./widgets.js";

/**
 * @typedef {{name: string, state: string, dataset?: string, owner?: string, submitted?: string,
 *   counts?: Record<string, number>, tally?: string, note?: string}} Summary
 */

/** @param {import("./visit.js").Visit} visit */
export function showStudies(visit) {
  visit.entitle("Studies");
  const list = addElement(visit.main, "div", "studies");
  visit.follow("studies", (/** @type {Summary[]} */ studies) =>
    drawRows(list, studies, 'The store has no studies yet. "isosweep run STUDY.yaml" adds one.', {
      study: (s, cell) => addLink(cell, s.name, address("study", { study: s.name })),
      state: (s, cell) => addState(cell, s.state),
      progress: (s, cell) => addProgress(cell, s),
      data: (s) => s.dataset,
      owner: (s) => s.owner,
      submitted: (s) => formatTime(s.submitted),
    }),
  );
}

/**
 * @param {Element} parent
 * @param {Summary} study
 */
export function addProgress(parent, { counts, tally, note }) {
  const box = addElement(parent, "div", "tally");
  if (counts) addBar(box, counts);
  addElement(box, "span", "", [tally, note].filter(Boolean).join("; "));
}
