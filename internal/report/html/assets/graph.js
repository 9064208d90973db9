// The graph of a study's jobs: a box for each group, with a square for each job in it.

/**
 * @typedef {{id: string, label: string, state: string, cached?: boolean, activity: string, times?: string}} Job
 * @typedef {{label: string, summary: string, needs: number[], jobs: Job[]}} GraphNode
 */

/**
 * @param {Element} element
 * @param {GraphNode[]} nodes
 */
function drawGraph(element, nodes) {
  viewIn(element, () => new Graph(element)).show(nodes);
}

class Graph {
  /** @type {GraphNode[]} */
  nodes = [];
  /** @type {HTMLElement[]} */
  boxes = [];

  /** @param {Element} element */
  constructor(element) {
    const legend = addElement(element, "div", "legend");
    for (const state of ["done", "cached", "running", "pending", "diverged", "failed", "cancelled"]) {
      const key = addElement(legend, "span", "key");
      addElement(key, "i", "job").dataset.state = state;
      key.append({ done: "computed", cached: "cache hit" }[state] ?? state);
    }
    this.area = addElement(element, "div", "graph");
    this.edges = d3.select(this.area).append("svg");
    this.tree = addElement(this.area, "div");
    new ResizeObserver(() => this.drawEdges()).observe(this.area);
    matchMedia("print").addEventListener("change", () => this.drawEdges());
    tipOn(this.tree, (event) => {
      /** @type {Job | undefined} */
      const job = d3.select(event.target).datum();
      if (!job) return;
      const facts = [["ID", job.id], ["state", job.cached ? `${job.activity}; a cache hit` : job.activity]];
      return { title: job.label, facts: job.times ? [...facts, ["took", job.times]] : facts };
    });
  }

  /** @param {GraphNode[]} nodes */
  show(nodes) {
    this.nodes = nodes;
    refill(this.tree, nodes.map((node) => [node.label, node.needs]), () => this.layOut());
    nodes.forEach((node, i) => {
      const box = d3.select(this.boxes[i]).classed("crowded", node.jobs.length > 200);
      box.selectAll("small").text(node.summary);
      box.selectAll(".jobs").selectAll("i").data(node.jobs).join("i").attr("class", "job")
        .attr("data-state", (/** @type {Job} */ job) => (job.cached && job.state === "done" ? "cached" : job.state));
    });
    this.drawEdges();
  }

  /** Nests each node in the last one that it needs, and leaves the places to the style sheet. */
  layOut() {
    /** @type {HTMLElement[]} */
    const followers = [];
    this.boxes = this.nodes.map((node) => {
      const branch = addElement(followers[node.needs.at(-1) ?? -1] ?? this.tree, "div", "branch");
      const box = addElement(branch, "div", "node");
      addElement(box, "strong", "", node.label);
      addElement(box, "small");
      addElement(box, "div", "jobs");
      followers.push(addElement(branch, "div", "followers"));
      return box;
    });
  }

  drawEdges() {
    const origin = this.area.getBoundingClientRect();
    const places = this.boxes.map((box) => box.getBoundingClientRect());
    const level = 17; // Edges meet a box beside its label.
    const paths = this.nodes.flatMap((node, i) =>
      node.needs.map((need) => {
        const [from, to] = [places[need], places[i]];
        const start = from.right < to.left ? `M${from.right},${from.top + level}H${to.left - 14}` : `M${from.left + 8},${from.bottom}`;
        return `${start}V${to.top + level}H${to.left}m-5,-3.5l5,3.5l-5,3.5`;
      }),
    );
    this.edges.selectAll("path").data(paths).join("path").attr("d", String).attr("transform", `translate(${-origin.x},${-origin.y})`);
  }
}
