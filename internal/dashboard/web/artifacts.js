// The store's artifacts, and the lineage of each.

import { addLink, address, drawRows, formatTime } from "./widgets.js";

/**
 * @typedef {import("./visit.js").Visit} Visit
 * @typedef {{key: string, kind: string, label?: string, finished?: string, studies?: string[], tags?: string[]}} Artifact
 * @typedef {{rows: Artifact[], from: number, size: number, total: number}} ArtifactPage
 * @typedef {Record<string, unknown>} Named
 * @typedef {{generation: number, step: {version: number, seed: number, params?: Named, files?: Named}, inputs?: Named,
 *   outputs?: Named, values?: Named, diverged?: boolean, host: string, seconds: number, notices?: string[], caveats?: string[],
 *   environments?: {build: string, backend: string, cpu: string, threads: number}[]}} Manifest
 * @typedef {Artifact & {manifest: Manifest, up: ArtifactPage, down: ArtifactPage}} Lineage
 */

/** @param {Visit} visit */
export function showArtifacts(visit) {
  const study = visit.query.get("study");
  const search = addElement(visit.entitle(study ? `Artifacts of ${study}` : "Artifacts"), "input");
  const hint = "Kind, method, tag, key or digest";
  Object.assign(search, { type: "search", placeholder: hint, ariaLabel: hint, value: visit.query.get("q") ?? "" });
  search.addEventListener("input", () => {
    visit.query.set("q", search.value);
    visit.query.delete("from");
    history.replaceState(null, "", `#artifacts?${visit.query}`);
  });
  const list = addElement(visit.main, "div", "artifacts");
  visit.follow("artifacts", (page) => drawPage(list, page, "No artifact matches.", (from) => turn("artifacts", visit, from)));
}

/** @param {Visit} visit */
export function showArtifact(visit) {
  const key = visit.query.get("key") ?? "";
  const about = addElement(visit.entitle(key.slice(0, 12)), "p", "muted");
  const [up, down, manifest] = ["Made from", "Used by", "Manifest"].map((title) => addElement(visit.addSection(title), "div"));
  visit.follow("artifact", (/** @type {Lineage} */ a) => {
    about.textContent = a.label ? `${a.kind} of ${a.label}` : a.kind;
    drawPage(up, a.up, "No other step.");
    drawPage(down, a.down, "No other step so far.", (from) => turn("artifact", visit, from));
    refill(manifest, [a.manifest, a.studies, a.tags], () => addManifest(manifest, a));
  });
}

/**
 * The address of another page of a view's list.
 * @param {string} view
 * @param {Visit} visit
 * @param {number} from
 */
function turn(view, visit, from) {
  return address(view, { ...Object.fromEntries(visit.query), from: String(from) });
}

/**
 * @param {Element} element
 * @param {ArtifactPage} page
 * @param {string} none
 * @param {(from: number) => string} [addressOf] Without it the list has no other pages.
 */
function drawPage(element, { rows, from, size, total }, none, addressOf) {
  const { table, pager } = viewIn(element, () => ({ table: addElement(element, "div"), pager: addElement(element, "p", "pager") }));
  drawRows(table, rows, none, {
    key: (a, cell) => addLink(cell, a.key.slice(0, 12), address("artifact", { key: a.key }), "id"),
    kind: (a) => a.kind,
    of: (a) => a.label,
    studies: (a, cell) => addStudies(cell, a),
    tags: (a) => a.tags?.join(", "),
    finished: (a) => formatTime(a.finished),
  });
  refill(pager, [from, total, addressOf?.(0)], () => {
    if (total <= size || !addressOf) return;
    if (from > 0) addLink(pager, "Newer", addressOf(Math.max(0, from - size)));
    addElement(pager, "span", "muted", `${from + 1} to ${from + rows.length} of ${total}`);
    if (from + size < total) addLink(pager, "Older", addressOf(from + size));
  });
}

/**
 * @param {Element} parent
 * @param {Artifact} artifact
 */
function addStudies(parent, { studies }) {
  if (!studies) return;
  const list = addElement(parent, "span");
  studies.forEach((study, i) => {
    if (i > 0) list.append(", ");
    addLink(list, study, address("study", { study }));
  });
}

/**
 * @param {Element} parent
 * @param {Lineage} artifact
 */
function addManifest(parent, artifact) {
  const { key, tags, finished, manifest: m } = artifact;
  const facts = addElement(parent, "dl", "facts");
  /** @type {(name: string, text?: string, className?: string) => HTMLElement} */
  const add = (name, text, className) => {
    addElement(facts, "dt", "", name);
    return addElement(facts, "dd", className, text);
  };
  add("Key", key, "id");
  addStudies(add("Studies", artifact.studies ? "" : "none, as last submitted"), artifact);
  if (tags) add("Tags", tags.join(", "));
  add("Step", `version ${m.step.version}, seed ${m.step.seed}, generation ${m.generation}${m.diverged ? "; it diverged" : ""}`);
  add("Computed", `on ${m.host} in ${formatNumber(m.seconds)} s, at ${formatTime(finished)}`);
  for (const e of m.environments ?? []) add("With", `build ${e.build}, ${e.backend}, ${e.cpu}, threads ${e.threads}`);
  for (const note of [...(m.caveats ?? []), ...(m.notices ?? [])]) add("Note", note);
  const groups = { Parameters: m.step.params, Values: m.values, Files: m.step.files, Inputs: m.inputs, Outputs: m.outputs };
  for (const [title, named] of Object.entries(groups)) {
    if (!named) continue;
    const list = addElement(add(title), "dl", "facts");
    for (const [name, value] of Object.entries(named)) {
      addElement(list, "dt", "", name);
      addElement(list, "dd", "id", typeof value === "string" ? value : JSON.stringify(value));
    }
  }
}
