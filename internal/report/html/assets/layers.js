// The layers of a plane other than its points: images, heat maps and lines.

/**
 * @typedef {NonNullable<Layers["heat"]>} Heat
 * @typedef {Layers["lines"][number]} Line
 */

/**
 * Stretches a picture over the ranges of a plane's axes.
 * @param {CanvasRenderingContext2D} context
 * @param {Plane} plane
 * @param {CanvasImageSource} picture
 */
function drawPicture(context, plane, picture) {
  const { left, top, width, height } = rangeFrame(plane);
  context.imageSmoothingEnabled = false;
  context.drawImage(picture, left, top, width, height);
}

/**
 * Returns where the ranges of a plane's axes lie at its zoom.
 * @param {Plane} plane
 * @returns {Frame}
 */
function rangeFrame({ panel, x, y }) {
  const [left, top] = [x(panel.x.min), y(panel.y.max)];
  return { left, top, width: x(panel.x.max) - left, height: y(panel.y.min) - top };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plane} plane
 * @param {Heat} heat
 * @param {Scale} scale
 */
function drawHeat(context, plane, { columns, rows, values, texts }, scale) {
  const colour = colourScale(scale);
  const cells = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(columns, rows).getContext("2d"));
  /** @type {(i: number) => number[]} */
  const fromTop = (i) => [i % columns, rows - 1 - Math.floor(i / columns)];
  values.forEach((value, i) => {
    const [column, row] = fromTop(i);
    cells.fillStyle = Number.isNaN(value) ? "white" : colour(value);
    cells.fillRect(column, row, 1, 1);
  });
  drawPicture(context, plane, cells.canvas);

  const { left, top, width, height } = rangeFrame(plane);
  Object.assign(context, { font: "11px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  texts?.forEach((text, i) => {
    if (context.measureText(text).width > width / columns || height / rows < 12) return;
    const [column, row] = fromTop(i);
    context.fillStyle = !Number.isNaN(values[i]) && d3.lab(colour(values[i])).l < 55 ? "white" : "black";
    context.fillText(text, left + ((column + 0.5) * width) / columns, top + ((row + 0.5) * height) / rows);
  });
}

/**
 * Returns the index of the cell at a place, or -1.
 * @param {Plane} plane
 * @param {Heat} heat
 * @param {number} x
 * @param {number} y
 */
function cellAt(plane, { columns, rows }, x, y) {
  const { left, top, width, height } = rangeFrame(plane);
  const [column, row] = [Math.floor(((x - left) / width) * columns), Math.floor(((top + height - y) / height) * rows)];
  return column < 0 || column >= columns || row < 0 || row >= rows ? -1 : row * columns + column;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plane} plane
 * @param {Line} line
 */
function drawLine(context, plane, line) {
  const { x, y } = plane.place(line);
  /** @type {(_: number, i: number) => boolean} */
  const finite = (_, i) => Number.isFinite(x[i] + y[i]);
  /** @type {(values: Float32Array) => (_: number, i: number) => number} */
  const from = (values) => (_, i) => values[i];
  context.save();
  Object.assign(context, { fillStyle: line.colour, strokeStyle: line.colour, lineWidth: 1.5, lineJoin: "round" });
  if (line.low.length) {
    const [low, high] = [line.low, line.high].map((bound) => from(bound.map((v) => plane.y(v))));
    context.globalAlpha = 0.18;
    context.fill(new Path2D(d3.area(from(x), low, high).defined(finite)(x) ?? ""));
    context.globalAlpha = 1;
  }
  context.setLineDash(line.dashed ? [5, 4] : []);
  if (!line.unconnected) context.stroke(new Path2D(d3.line(from(x), from(y)).defined(finite)(x) ?? ""));
  const { marker, colour } = line;
  for (let i = 0; marker && i < x.length; i++) {
    if (finite(0, i)) drawMarker(context, { marker, colour }, 3.2 * (line.marker_scale ?? 1), x[i], y[i]);
  }
  context.restore();
}
