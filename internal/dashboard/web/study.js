// One study as it runs. Its table, graph and curves are drawn as the report draws them.

import { addProgress } from "./studies.js";
import { addBar, addLink, address, addState, drawRows, formatTime } from "./widgets.js";

/**
 * @typedef {{key: string, label: string}} JobName
 * @typedef {JobName & {host?: string, activity?: string, step: number, total?: number, loss?: number, left?: string}} ActiveJob
 * @typedef {{state: string, cause: string, jobs: JobName[]}} Failure
 * @typedef {import("./studies.js").Summary & {workflow: string, active: ActiveJob[], failures: Failure[], live?: Figure}} Progress
 */

/** A cause names this many of its jobs, and folds the rest away. */
const namedJobs = 4;

/** @param {import("./visit.js").Visit} visit */
export function showStudy(visit) {
  const head = addElement(visit.entitle(visit.query.get("study") ?? ""), "div", "actions");
  const progress = addElement(visit.main, "div", "progress");
  const [failures, running, jobs, results, training] = ["Failures", "Running", "Jobs", "Results", "Training"].map((title) => {
    const section = visit.addSection(title);
    section.id = title.toLowerCase();
    section.hidden = true;
    return section;
  });

  const causes = addElement(failures, "div");
  const now = addElement(running, "div", "now");
  const [active, live] = [addElement(now, "div"), addElement(now, "div")];
  visit.follow("progress", (/** @type {Progress} */ p) => {
    refill(head, [p.name, p.state], () => addActions(head, p));
    refill(progress, [p.tally, p.note, p.submitted], () => {
      addProgress(progress, p);
      addElement(progress, "p", "caption", `${p.dataset ? `On ${p.dataset}. ` : ""}Submitted by ${p.owner} at ${formatTime(p.submitted)}.`);
    });
    [failures.hidden, running.hidden, live.hidden] = [p.failures.length === 0, p.state !== "running", !p.live];
    refill(causes, p.failures, () => p.failures.forEach((failure) => addFailure(causes, failure)));
    drawActive(active, p.active);
    if (p.live) drawFigure(live, p.live);
  });

  const [graph, table, scores] = [addElement(jobs, "div"), addElement(results, "div"), addElement(results, "div", "scores")];
  visit.follow("results", (/** @type {{graph: GraphNode[], table: Table, figures: Figure[]}} */ data) => {
    jobs.hidden = results.hidden = false;
    drawGraph(graph, data.graph);
    drawTable(table, data.table);
    drawFigures(scores, data.figures);
  });

  const [omitted, figures] = [addElement(training, "p", "hint"), addElement(training, "div", "curves")];
  visit.follow("curves", (/** @type {{figures: Figure[], shown: number, trials: number}} */ data) => {
    training.hidden = data.figures.length === 0;
    omitted.textContent = data.shown < data.trials ? `Of ${data.trials} trials these are ${data.shown}: those under way, the winners and the latest.` : "";
    drawFigures(figures, data.figures);
  });
}

/**
 * @param {Element} parent
 * @param {Figure[]} figures
 */
function drawFigures(parent, figures) {
  d3.select(parent).selectChildren().data(figures, (/** @type {Figure} */ figure) => figure.id).join("div")
    .each((/** @type {Figure} */ figure, /** @type {number} */ i, /** @type {HTMLElement[]} */ all) => drawFigure(all[i], figure));
}

/**
 * @param {Element} parent
 * @param {Progress} study
 */
function addActions(parent, { name, state, workflow }) {
  addState(parent, state);
  addLink(parent, "Full report ↗", `/report?${new URLSearchParams({ study: name })}`, "action");
  addLink(parent, "Artifacts", address("artifacts", { study: name }), "action");
  // An embedded server knows only the workflows that it has run itself.
  if (state === "running") addLink(parent, "In Temporal ↗", `/workflows?${new URLSearchParams({ id: workflow })}`, "action");
}

/**
 * @param {Element} element
 * @param {ActiveJob[]} jobs
 */
function drawActive(element, jobs) {
  drawRows(element, jobs, "No job has a slot at this moment.", {
    job: (job) => job.label,
    progress: ({ activity, step, total }, cell) => {
      if (!total) return activity;
      const box = addElement(cell, "div", "tally");
      addBar(box, { running: step, pending: total - step });
      addElement(box, "span", "", `step ${step} of ${total}`);
    },
    loss: (job) => (job.loss === undefined ? "" : formatNumber(job.loss)),
    left: (job) => job.left,
    host: (job) => job.host,
  });
}

/**
 * @param {Element} parent
 * @param {Failure} failure
 */
function addFailure(parent, { state, cause, jobs }) {
  const box = addElement(parent, "div", "failure");
  box.dataset.state = state;
  addElement(box, "p", "cause", cause);
  let list = addElement(box, "ul");
  jobs.forEach((job, i) => {
    if (i === namedJobs) {
      const rest = addElement(box, "details");
      addElement(rest, "summary", "", `and ${jobs.length - namedJobs} more`);
      list = addElement(rest, "ul");
    }
    const item = addElement(list, "li");
    addElement(item, "span", "id", job.key.slice(0, 12));
    item.append(` ${job.label}`);
  });
}
