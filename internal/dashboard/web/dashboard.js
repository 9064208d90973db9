// The dashboard: the fragment of the address names a view and its query, as in #study?study=fashion.

import { showArtifact, showArtifacts } from "./artifacts.js";
import { showQueues } from "./queues.js";
import { showStudies } from "./studies.js";
import { showStudy } from "./study.js";
import { Visit } from "./visit.js";

const views = new Map([
  ["studies", showStudies],
  ["study", showStudy],
  ["queues", showQueues],
  ["artifacts", showArtifacts],
  ["artifact", showArtifact],
]);

/** @type {Visit | undefined} */
let visit;

function route() {
  const [wanted, query] = location.hash.slice(1).split("?");
  const name = views.has(wanted) ? wanted : "studies";
  for (const link of document.querySelectorAll("nav a")) {
    link.classList.toggle("current", (link.getAttribute("data-views") ?? "").split(" ").includes(name));
  }
  visit?.end();
  visit = new Visit(new URLSearchParams(query));
  views.get(name)?.(visit);
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
route();
