// The shapes of points, for legends, lines and scatter plots alike.

/**
 * Returns the SVG path of a marker with the area of a circle of some radius.
 * @param {string} marker
 * @param {number} radius
 * @returns {string}
 */
function markerPath(marker, radius) {
  const shapes = {
    circle: d3.symbolCircle, triangle: d3.symbolTriangle, square: d3.symbolSquare,
    diamond: d3.symbolDiamond2, plus: d3.symbolPlus, cross: d3.symbolTimes,
  };
  return d3.symbol(shapes[/** @type {keyof shapes} */ (marker)], Math.PI * radius * radius)();
}

/** @param {string} marker */
function isStroked(marker) {
  return marker === "plus" || marker === "cross";
}

/**
 * @param {CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D} context
 * @param {{marker: string, colour: string}} look
 * @param {number} radius
 * @param {number} x
 * @param {number} y
 */
function drawMarker(context, { marker, colour }, radius, x, y) {
  const path = new Path2D(markerPath(marker, radius));
  context.save();
  context.translate(x, y);
  context.setLineDash([]);
  Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: Math.max(1, radius / 2) });
  if (isStroked(marker)) context.stroke(path);
  else context.fill(path);
  context.restore();
}
