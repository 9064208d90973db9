// Scatter plots. Points are blended straight into the canvas's pixels, since a call to the canvas for each is too slow
// for tens of thousands, and WebGL is not there without a GPU.

/**
 * @typedef {{x: Float32Array, y: Float32Array, order?: Uint32Array}} Placed Points in CSS pixels.
 * @typedef {NonNullable<Layers["points"]>} Points
 */

class Scatter {
  /** @type {Placed} */
  placed = { x: new Float32Array(), y: new Float32Array() };
  radius = 0;

  /**
   * @param {Points} points
   * @param {Figure} figure
   * @param {Scene} scene
   * @param {Set<string | undefined>} hiddenLabels The labels that the figure's own legend hides.
   */
  constructor(points, figure, scene, hiddenLabels) {
    this.points = points;
    this.scene = scene;
    this.rows = points.rows.length ? points.rows : new Int32Array(points.x.length).map((_, i) => i);
    this.classOf = this.rows.map((row) => scene.classOf[row] ?? -1);
    const colouring = figure.colours_rows ? scene.colouring : undefined;
    this.hiddenLabels = colouring ? scene.hiddenCategories : hiddenLabels;
    const { scale, categories } = colouring ?? figure;
    const values = colouring ? Float64Array.from(this.rows, (row) => colouring.values[row]) : points.values;
    // The order in a plane, from the bottom. Early rows are on top, since the page has their previews.
    this.planeOrder = new Uint32Array(points.x.length).map((_, i) => points.x.length - 1 - i);
    // Each point has one of a few looks. With values, look 0 is that of a missing value.
    const missingLook = { colour: scene.missingColour, marker: "circle" };
    if (categories) {
      this.looks = [missingLook, ...categories];
      this.lookOf = Int32Array.from(values, (value) => (Number.isNaN(value) ? 0 : 1 + Math.round(value)));
      this.categoryNames = [undefined, ...categories.map((category) => category.name)];
    } else if (scale && values.length) {
      const shades = d3.scaleQuantize([scale.min, scale.max], d3.range(1, 257)).unknown(0);
      const colours = d3.quantize(d3.interpolate(scale.min, scale.max), 256).map(colourScale(scale));
      this.looks = [missingLook, ...colours.map((/** @type {string} */ colour) => ({ colour, marker: "circle" }))];
      const lookOf = Int32Array.from(values, (value) => shades(value));
      this.lookOf = lookOf;
      this.planeOrder.sort((i, j) => lookOf[i] - lookOf[j] || j - i);
    } else if (points.colour) {
      this.looks = [{ colour: points.colour, marker: "circle" }];
      this.lookOf = new Int32Array(points.x.length);
    } else {
      this.looks = scene.classes;
      this.lookOf = this.classOf;
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context Its canvas is opaque.
   * @param {Plane | Space} view
   * @param {number} zoom
   * @param {boolean} backdrop The points lie over cells, which have to show through.
   */
  draw(context, view, zoom, backdrop) {
    const { frame } = view;
    this.placed = view.place(this.points);
    const { x, y, order = this.planeOrder } = this.placed;
    const spacing = zoom * Math.sqrt((frame.width * frame.height) / x.length);
    const radius = Math.min(Math.max(0.62 * Math.sqrt(spacing), 0.7), 3.5) * (backdrop ? 0.7 : 1);
    this.radius = radius;
    const density = context.getTransform().a;
    const [left, top, width, height] = [frame.left, frame.top, frame.width, frame.height].map((v) => Math.round(v * density));
    const image = context.getImageData(left, top, width, height);
    const stamps = new Map([...new Set(this.looks.map((/** @type {Class} */ look) => look.marker))].map((marker) => [marker, makeStamp(marker, radius * density)]));
    const inks = this.looks.map((/** @type {Class} */ look) => ({ colour: d3.rgb(look.colour), stamp: stamps.get(look.marker) }));
    for (const i of order) {
      const ink = inks[this.lookOf[i]];
      if (ink && this.shows(i)) press(image, ink.stamp, ink.colour, Math.floor(x[i] * density) - left, Math.floor(y[i] * density) - top);
    }
    context.putImageData(image, left, top);
  }

  /** @param {number} i */
  shows(i) {
    if (this.categoryNames && this.hiddenLabels.has(this.categoryNames[this.lookOf[i]])) return false;
    return !this.scene.hidden.has(this.classOf[i]);
  }

  /**
   * Returns the topmost shown point that covers a position, or else the nearest within reach, or -1.
   * @param {number} atX
   * @param {number} atY
   */
  nearest(atX, atY) {
    const reach = 12;
    const { x, y, order = this.planeOrder } = this.placed;
    const candidates = order.filter((i) => Math.abs(x[i] - atX) <= reach && Math.abs(y[i] - atY) <= reach && this.shows(i));
    /** @type {(i: number) => number} */
    const measureDistance = (i) => Math.hypot(x[i] - atX, y[i] - atY);
    const minDistance = d3.min(candidates, measureDistance);
    // Beside the points, one that is only slightly nearer than another may be hidden under it.
    const maxDistance = minDistance <= this.radius ? this.radius : minDistance + this.radius / 2;
    return candidates.findLast((i) => measureDistance(i) <= maxDistance) ?? -1;
  }
}

/**
 * Returns how opaque a marker is at each pixel of a square around its middle one.
 * @param {string} marker
 * @param {number} radius
 */
function makeStamp(marker, radius) {
  const opacity = 0.82;
  const reach = Math.ceil(marker === "circle" ? radius - 0.5 : 1.6 * radius);
  const side = 2 * reach + 1;
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(side, side).getContext("2d"));
  drawMarker(context, { marker, colour: "black" }, radius, side / 2, side / 2);
  const { data } = context.getImageData(0, 0, side, side);
  return { reach, side, cover: new Float32Array(side * side).map((_, i) => (opacity * data[4 * i + 3]) / 255) };
}

/**
 * @param {ImageData} image
 * @param {ReturnType<typeof makeStamp>} stamp
 * @param {{r: number, g: number, b: number}} colour
 * @param {number} x
 * @param {number} y
 */
function press({ data, width, height }, { reach, side, cover }, { r, g, b }, x, y) {
  for (let row = Math.max(y - reach, 0); row <= Math.min(y + reach, height - 1); row++) {
    for (let column = Math.max(x - reach, 0); column <= Math.min(x + reach, width - 1); column++) {
      const share = cover[(row - y + reach) * side + column - x + reach];
      const at = 4 * (row * width + column);
      data[at] += share * (r - data[at]);
      data[at + 1] += share * (g - data[at + 1]);
      data[at + 2] += share * (b - data[at + 2]);
    }
  }
}
