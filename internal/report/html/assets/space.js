// The axes of a panel of three dimensions, in a parallel projection, which keeps equal lengths equal.

/** @typedef {{yaw: number, pitch: number}} Turn Radians about the third axis, and above its floor. */

/**
 * @param {{azimuth: number, elevation: number}} view The angles of figure.ViewAngle, in degrees.
 * @returns {Turn}
 */
function convertToTurn({ azimuth, elevation }) {
  return { yaw: ((-90 - azimuth) * Math.PI) / 180, pitch: (elevation * Math.PI) / 180 };
}

/**
 * Returns a turn as the value of the flag --view.
 * @param {Turn} turn
 */
function formatTurn({ yaw, pitch }) {
  const azimuth = Math.atan2(-Math.cos(yaw), -Math.sin(yaw));
  return [azimuth, pitch].map((radians) => Math.round((radians * 180) / Math.PI)).join(",");
}

class Space {
  /**
   * @param {Panel} panel
   * @param {number} width
   * @param {number} height
   * @param {any} zoom A d3.ZoomTransform.
   * @param {Turn} turn
   */
  constructor(panel, width, height, zoom, { yaw, pitch }) {
    this.axes = [panel.x, panel.y, /** @type {Axis} */ (panel.z)];
    /** @type {Frame} */
    this.frame = { left: 0, top: 0, width, height };
    const spans = this.axes.map((axis) => axis.max - axis.min);
    const lengths = panel.equal ? spans : [1, 1, 1];
    const size = (zoom.k * 0.9 * Math.min(width, height)) / Math.hypot(...lengths);
    /** @type {(direction: number[], origin: number) => (x: number, y: number, z: number) => number} */
    const along = (direction, origin) => {
      const [a, b, c] = direction.map((share, i) => (share * size * lengths[i]) / spans[i]);
      const [midX, midY, midZ] = this.axes.map((axis) => (axis.min + axis.max) / 2);
      return (x, y, z) => origin + a * (x - midX) + b * (y - midY) + c * (z - midZ);
    };
    const [cosYaw, sinYaw, cosPitch, sinPitch] = [Math.cos(yaw), Math.sin(yaw), Math.cos(pitch), Math.sin(pitch)];
    const away = [sinYaw * cosPitch, cosYaw * cosPitch, -sinPitch];
    this.across = along([cosYaw, -sinYaw, 0], zoom.applyX(width / 2));
    this.down = along([-sinYaw * sinPitch, -cosYaw * sinPitch, -cosPitch], zoom.applyY(height / 2));
    this.depth = along(away.map((share) => share / (size * Math.hypot(...lengths))), 0.5);
    this.far = this.axes.map((axis, i) => (away[i] > 0 ? axis.max : axis.min));
    this.near = this.axes.map((axis, i) => (away[i] > 0 ? axis.min : axis.max));
  }

  /**
   * Returns the place of each point on the screen, and their order from the back.
   * @param {{x: Float32Array, y: Float32Array, z: Float32Array}} points
   * @returns {Placed}
   */
  place({ x, y, z }) {
    // Each key is a depth above an index, so that the fast sort of plain numbers will do.
    const [levels, indices] = [2 ** 10, 2 ** 22];
    const keys = new Uint32Array(x.length).map((_, i) => {
      const nearness = Math.min(Math.max(1 - this.depth(x[i], y[i], z[i]), 0), 1);
      return Math.floor(nearness * (levels - 1)) * indices + i;
    });
    return {
      x: x.map((v, i) => this.across(v, y[i], z[i])),
      y: x.map((v, i) => this.down(v, y[i], z[i])),
      order: keys.sort().map((key) => key % indices),
    };
  }

  /** @param {number[]} point */
  project([x, y, z]) {
    return [this.across(x, y, z), this.down(x, y, z)];
  }

  /**
   * Draws a grid on the three far walls of the box.
   * @param {CanvasRenderingContext2D} context
   */
  drawWalls(context) {
    const line = d3.line().context(context);
    context.beginPath();
    this.axes.forEach((axis, i) => {
      const [j, k] = [(i + 1) % 3, (i + 2) % 3];
      for (const at of [axis.min, ...d3.ticks(axis.min, axis.max, 4), axis.max]) {
        const bend = this.far.with(i, at);
        line([bend.with(j, this.near[j]), bend, bend.with(k, this.near[k])].map((point) => this.project(point)));
      }
    });
    context.strokeStyle = "#dde1e6";
    context.stroke();
  }

  /**
   * Labels the two near edges of the floor, and one upright edge.
   * @param {any} svg A d3.Selection.
   */
  drawAxes(svg) {
    const middle = this.axes.map((axis) => (axis.min + axis.max) / 2);
    const floor = this.near.with(2, this.far[2]);
    const upright = d3.least([0, 1].map((i) => floor.with(i, this.far[i])), (/** @type {number[]} */ corner) => this.project(corner)[0]);
    this.axes.forEach((axis, i) => {
      const edge = i === 2 ? upright : floor;
      const [[fromX, fromY], [toX, toY], [centreX, centreY]] = [edge.with(i, axis.min), edge.with(i, axis.max), middle].map((point) => this.project(point));
      // Labels stand at a right angle to their edge, on the side that faces away from the box.
      let outward = Math.atan2(toY - fromY, toX - fromX) + Math.PI / 2;
      if ((fromX - centreX) * Math.cos(outward) + (fromY - centreY) * Math.sin(outward) < 0) outward += Math.PI;
      /** @type {(at: number, text: string | undefined, gap: number) => any} */
      const write = (at, text, gap) => {
        const [x, y] = this.project(edge.with(i, at));
        return svg.append("text").text(text).attr("x", x + gap * Math.cos(outward)).attr("y", y + gap * Math.sin(outward) + 4);
      };
      const inset = 0.06 * (axis.max - axis.min); // At a corner, the labels of two edges would meet.
      const room = Math.min(4, Math.hypot(toX - fromX, toY - fromY) / 40);
      const scale = d3.scaleLinear([axis.min + inset, axis.max - inset], [0, 1]);
      const format = scale.tickFormat(room, chooseTickFormat(axis, axis.min, axis.max));
      const ticks = scale.ticks(room);
      // Labels of over 4 characters need more distance from the edge, in proportion to their horizontal offset.
      const extraGap = 3 * Math.max(0, ...ticks.map((/** @type {number} */ at) => format(at).length - 4)) * Math.abs(Math.cos(outward));
      for (const at of ticks) write(at, format(at), extraGap + (i === 2 ? 16 : 12));
      write(middle[i], axis.label, 2 * extraGap + (i === 2 ? 38 : 30)).attr("class", "label");
    });
  }
}
