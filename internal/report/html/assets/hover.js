// What lies under the pointer in a plot.

/** @typedef {Tip & {at?: number[]}} Found `at` is the place to ring. */

/**
 * Looks for a point, then for a line, and then for a cell.
 * @param {Plot} plot
 * @param {number} x
 * @param {number} y
 * @returns {Found | undefined}
 */
function findInPlot(plot, x, y) {
  const { view } = plot;
  if (!view) return;
  const { left, top, width, height } = view.frame;
  if (x < left || x > left + width || y < top || y > top + height) return;
  const cell = view instanceof Plane ? findCell(plot, view, x, y) : undefined;
  const point = findPoint(plot, x, y);
  if (point && cell) point.facts.unshift(cell.facts[0]);
  return point ?? (view instanceof Plane ? findLine(plot, view, x, y) : undefined) ?? cell;
}

/** @type {(plot: Plot, x: number, y: number) => Found | undefined} */
function findPoint({ scatter, scene, figure }, x, y) {
  const i = scatter?.nearest(x, y) ?? -1;
  if (!scatter || i < 0) return;
  const { points, placed } = scatter;
  const tip = scene.describe(scatter.rows[i]);
  const value = points.values[i];
  if (figure.categories) tip.facts.unshift(["category", figure.categories[Math.round(value)]?.name ?? "none"]);
  else if (points.values.length) tip.facts.unshift([figure.scale?.label ?? "", formatNumber(value)]);
  const coordinates = [points.x, points.y, points.z].filter((axis) => axis.length).map((axis) => formatNumber(axis[i]));
  tip.facts.unshift(["at", coordinates.join(", ")]);
  return { ...tip, at: [placed.x[i], placed.y[i]] };
}

/** @type {(plot: Plot, plane: Plane, x: number, y: number) => Found | undefined} */
function findLine(plot, plane, x, y) {
  let found;
  let best = 24;
  for (const line of plot.shownLines().filter((line) => line.label)) {
    const placed = plane.place(line);
    for (let i = 0; i < placed.x.length; i++) {
      const distance = Math.hypot(placed.x[i] - x, placed.y[i] - y);
      if (distance < best) [best, found] = [distance, { line, i, at: [placed.x[i], placed.y[i]] }];
    }
  }
  if (!found) return;
  const { line, i, at } = found;
  const facts = [coordinate(plane.panel.x, "x", line.x[i]), coordinate(plane.panel.y, "y", line.y[i])];
  if (line.low[i] < line.high[i]) facts.push(["band", `${formatNumber(line.low[i])} to ${formatNumber(line.high[i])}`]);
  const vertex = line.vertices?.[i];
  const trials = vertex?.trials ?? line.trials;
  if (trials) facts.push(["trial", trials.join(", ")]);
  return { title: vertex?.label ?? line.label ?? "", facts, at };
}

/** @type {(plot: Plot, plane: Plane, x: number, y: number) => Found | undefined} */
function findCell({ layers, figure }, plane, x, y) {
  const heat = layers?.heat;
  const i = heat ? cellAt(plane, heat, x, y) : -1;
  if (!heat || i < 0) return;
  const value = heat.texts?.[i] || (Number.isNaN(heat.values[i]) ? "none" : formatNumber(heat.values[i]));
  const { panel } = plane;
  return { title: panel.title, facts: [[figure.scale?.label ?? "", value], coordinate(panel.x, "x", plane.x.invert(x)), coordinate(panel.y, "y", plane.y.invert(y))] };
}

/**
 * Names a place on an axis. One with ticks of its own is an axis of those alone.
 * @param {Axis} axis
 * @param {string} name
 * @param {number} at
 */
function coordinate(axis, name, at) {
  const tick = axis.ticks && d3.least(axis.ticks, (/** @type {{at: number}} */ tick) => Math.abs(tick.at - at));
  return [axis.label || name, tick?.label ?? formatNumber(at)];
}
