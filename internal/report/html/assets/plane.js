// The axes of a panel of two dimensions.

/** @typedef {{left: number, top: number, width: number, height: number}} Frame A rectangle in CSS pixels. */

/**
 * Returns the room around a plane's frame that its ticks and labels take.
 * @param {Panel} panel
 */
function planeMargins({ x, y }) {
  const longest = y.ticks ? Math.max(...y.ticks.map((tick) => tick.label.length)) : Math.max(5, measureTickLabels(y));
  return {
    top: 6,
    right: x.hidden ? 2 : 10,
    bottom: (x.hidden ? 2 : 20) + (x.label ? 16 : 0),
    left: (y.hidden ? 2 : 10 + 5.8 * Math.min(longest, 20)) + (y.label ? 15 : 0),
  };
}

/**
 * Returns the number of characters in the longest automatic tick label of an axis that is not zoomed.
 * @param {Axis} axis
 */
function measureTickLabels(axis) {
  if (axis.log) return 0;
  const scale = d3.scaleLinear([axis.min, axis.max], [0, 1]);
  const format = scale.tickFormat(5, chooseTickFormat(axis, axis.min, axis.max));
  return Math.max(...scale.ticks(5).map((/** @type {number} */ at) => format(at).length));
}

/**
 * Returns the d3 format of the automatic ticks of an axis that shows the range from `low` to `high`.
 * @param {Axis} axis
 * @param {number} low
 * @param {number} high
 */
function chooseTickFormat(axis, low, high) {
  const largest = Math.max(Math.abs(low), Math.abs(high));
  return largest < 1e-3 || largest >= 1e6 || (axis.log && low < 1e-5) ? "~e" : axis.log ? "~g" : "~f";
}

/**
 * Returns the height that suits a panel of some width.
 * @param {Panel} panel
 * @param {number} width
 * @param {ImageBitmap} [picture] Its images, which keep their shape.
 */
function panelHeight(panel, width, picture) {
  if (panel.z) return width;
  const { left, right, top, bottom } = planeMargins(panel);
  const across = width - left - right;
  let up = Math.max(0.62 * across, 200);
  if (picture) up = (across * picture.height) / picture.width;
  else if (panel.equal && panel.heat) up = across * Math.min((panel.y.max - panel.y.min) / (panel.x.max - panel.x.min), 1.25);
  else if (panel.equal || panel.images) up = across;
  return Math.round(up + top + bottom);
}

class Plane {
  /**
   * @param {Panel} panel
   * @param {number} width
   * @param {number} height
   * @param {any} zoom A d3.ZoomTransform, which stretches both axes alike.
   */
  constructor(panel, width, height, zoom) {
    this.panel = panel;
    const { left, right, top, bottom } = planeMargins(panel);
    /** @type {Frame} */
    this.frame = { left, top, width: width - left - right, height: height - top - bottom };
    const { frame } = this;
    let [across, up] = [frame.width, frame.height];
    if (panel.equal) {
      const [spanX, spanY] = [panel.x.max - panel.x.min, panel.y.max - panel.y.min];
      const unit = Math.min(across / spanX, up / spanY);
      [across, up] = [unit * spanX, unit * spanY];
      // A heat map fills its frame, so there the frame shrinks. Elsewhere the shorter range grows.
      if (panel.heat) Object.assign(frame, { width: across, height: up });
    }
    const [centreX, centreY] = [frame.left + frame.width / 2, frame.top + frame.height / 2];
    const x = axisScale(panel.x, [centreX - across / 2, centreX + across / 2], [frame.left, frame.left + frame.width]);
    const y = axisScale(panel.y, [centreY + up / 2, centreY - up / 2], [frame.top + frame.height, frame.top]);
    this.x = zoom.rescaleX(x);
    this.y = zoom.rescaleY(y);
  }

  /**
   * Returns the place of each point on the screen.
   * @param {{x: Float32Array, y: Float32Array}} points
   * @returns {Placed}
   */
  place(points) {
    return { x: points.x.map((v) => this.x(v)), y: points.y.map((v) => this.y(v)) };
  }

  /** @param {any} svg A d3.Selection. */
  drawAxes(svg) {
    const { left, top, width, height } = this.frame;
    const { x, y } = this.panel;
    if (!x.hidden || !y.hidden) svg.append("rect").attr("x", left).attr("y", top).attr("width", width).attr("height", height);
    if (!x.hidden) svg.append("g").attr("class", "x").attr("transform", `translate(0,${top + height})`).call(withTicks(d3.axisBottom(this.x), x, width / 70));
    if (!y.hidden) svg.append("g").attr("class", "y").attr("transform", `translate(${left},0)`).call(withTicks(d3.axisLeft(this.y), y, height / 55));
    const label = () => svg.append("text").attr("class", "label");
    label().text(x.label).attr("x", left + width / 2).attr("y", top + height + planeMargins(this.panel).bottom - 4);
    label().text(y.label).attr("transform", `translate(10,${top + height / 2}) rotate(-90)`);
  }
}

/**
 * Returns a scale that puts an axis's range on the pixels `filled`, and goes on to those of `whole`.
 * @param {Axis} axis
 * @param {number[]} filled
 * @param {number[]} whole
 */
function axisScale(axis, filled, whole) {
  const scale = (axis.log ? d3.scaleLog : d3.scaleLinear)([axis.min, axis.max], filled);
  return scale.domain(whole.map(scale.invert)).range(whole);
}

/**
 * @param {any} drawn A d3.Axis.
 * @param {Axis} axis
 * @param {number} room The number of ticks that there is room for.
 */
function withTicks(drawn, axis, room) {
  const [low, high] = drawn.scale().domain();
  const count = Math.max(3, room);
  drawn.tickSizeOuter(0).tickSizeInner(4);
  if (!axis.ticks) return drawn.ticks(count, chooseTickFormat(axis, low, high));
  const inView = axis.ticks.filter((tick) => tick.at >= low && tick.at <= high);
  const ticks = inView.filter((_, i) => i % Math.ceil(inView.length / (2.5 * count)) === 0);
  return drawn.tickValues(ticks.map((tick) => tick.at)).tickFormat((/** @type {number} */ _, /** @type {number} */ i) => ticks[i].label);
}
