// Workers and their task queues.

import { addState, drawRows, formatTime } from "./widgets.js";

/**
 * @typedef {{name: string, holds: string, pollers: number, backlog: number, oldest?: string, waits?: string}} Queue
 * @typedef {{host: string, process: number, devices: string, slots: number, algorithms: string, polled: string, gone: boolean,
 *   commands: string}} Poller
 */

/** @param {import("./visit.js").Visit} visit */
export function showQueues(visit) {
  visit.entitle("Workers");
  const workers = addElement(visit.main, "div", "workers");
  addElement(visit.main, "p", "caption", "An idle worker polls once a minute, so one that has ended counts as up for a little longer.");
  const section = visit.addSection("Queues");
  const queues = addElement(section, "div", "queues");
  addElement(section, "p", "caption",
    "A worker takes only the steps of its own algorithm versions. A study queues about 128 jobs at a time, and Temporal's counts are approximate.");
  visit.follow("queues", (/** @type {{queues: Queue[], workers: Poller[]}} */ data) => {
    drawRows(workers, data.workers, "No worker has polled in the last minutes.", {
      host: (w) => w.host,
      process: (w) => String(w.process),
      devices: (w) => w.devices,
      slots: (w) => String(w.slots),
      commands: (w) => w.commands,
      algorithms: (w) => w.algorithms,
      state: (w, cell) => addState(cell, w.gone ? "gone" : "up"),
      "last poll": (w) => formatTime(w.polled),
    });
    drawRows(queues, data.queues, "", {
      queue: (q) => q.name,
      for: (q) => q.holds,
      workers: (q) => String(q.pollers),
      backlog: (q) => (q.oldest ? `${q.backlog}, the oldest for ${q.oldest}` : String(q.backlog)),
      "waits for": (q) => q.waits,
    });
  });
}
