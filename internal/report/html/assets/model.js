// The figure model of internal/views, as JSON. Its comments there are the contract.

/**
 * @typedef {string} Packed The base64 of an array's bytes.
 * @typedef {{label?: string, min: number, max: number, log?: boolean, ticks?: {at: number, label: string}[], hidden?: boolean}} Axis
 * @typedef {Packed | {low: number, step: number, levels: Packed}} Numbers Floats, or the levels of compact.go.
 * @typedef {{x: Numbers, y: Numbers, z?: Numbers, rows?: Packed, values?: Numbers, colour?: string}} PackedPoints
 * @typedef {{label?: string, class: number, colour: string, marker?: string, dashed?: boolean}} Key
 * @typedef {Key & {x: Packed, y: Packed, low?: Packed, high?: Packed, trials?: string[], unconnected?: boolean,
 *   marker_scale?: number, vertices?: {label?: string, trials: string[]}[]}} PackedLine
 * @typedef {{columns: number, rows: number, values: Packed, texts?: string[]}} PackedHeat
 * @typedef {{title: string, subtitle?: string, trials?: string[], missing?: string, x: Axis, y: Axis, z?: Axis, equal?: boolean,
 *   images?: {png: Packed}, heat?: PackedHeat, points?: PackedPoints, lines?: PackedLine[]}} Panel
 * @typedef {{label: string, min: number, max: number, colours: string[]}} Scale
 * @typedef {{id: string, section: string, title: string, caption: string, columns: number, panels: Panel[],
 *   legend?: Key[], scale?: Scale, categories?: Class[], colours_rows?: boolean}} Figure
 * @typedef {{name: string, colour: string, marker: string}} Class
 * @typedef {{count: number, columns: number, width: number, height: number, image: Packed}} Sprites
 * @typedef {{class?: Packed, splits?: string[], split?: Packed, source?: Packed, ids?: string[], columns?: string[],
 *   cells?: string[][], sprites?: Sprites}} Rows
 * @typedef {{name: string, categories?: Class[], is_class?: boolean, min?: number, max?: number}} Column
 * @typedef {{columns: Column[], row_count: number, rows?: Packed, levels?: Packed, level_bytes: number}} ColumnGroup See columns.go.
 * @typedef {{figures?: Figure[], classes?: Class[], rows?: Rows, view?: {azimuth: number, elevation: number}, drawn_row_count?: number,
 *   column_groups?: ColumnGroup[], column_colours?: string[], missing_colour?: string}} Views
 * @typedef {ReturnType<typeof unpackPanel>} Layers
 */

/** @param {Packed | undefined} text */
function unpackBytes(text) {
  const binary = atob(text ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @param {Numbers | undefined} numbers */
function unpackFloats(numbers) {
  if (typeof numbers !== "object") return new Float32Array(unpackBytes(numbers).buffer);
  return new Float32Array(new Uint16Array(unpackBytes(numbers.levels).buffer)).map((level) => numbers.low + numbers.step * level);
}

/** @param {Packed | undefined} text */
function unpackInts(text) {
  return new Int32Array(unpackBytes(text).buffer);
}

/** @param {Packed} png */
function unpackImage(png) {
  return createImageBitmap(new Blob([unpackBytes(png)]));
}

/**
 * Returns the levels of all columns of a group, column by column.
 * @param {ColumnGroup} group
 */
async function unpackLevels(group) {
  const stream = new Blob([unpackBytes(group.levels)]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  const buffer = await new Response(stream).arrayBuffer();
  return group.level_bytes === 1 ? new Uint8Array(buffer) : new Uint32Array(buffer);
}

/**
 * Returns a panel's layers as arrays, in which one that is not given is empty.
 * @param {Panel} panel
 */
function unpackPanel({ points, lines = [], heat }) {
  return {
    heat: heat && { ...heat, values: unpackFloats(heat.values) },
    points: points && {
      x: unpackFloats(points.x),
      y: unpackFloats(points.y),
      z: unpackFloats(points.z),
      values: unpackFloats(points.values),
      rows: unpackInts(points.rows),
      colour: points.colour,
    },
    lines: lines.map((line) => ({
      ...line,
      x: unpackFloats(line.x),
      y: unpackFloats(line.y),
      low: unpackFloats(line.low),
      high: unpackFloats(line.high),
    })),
  };
}

/**
 * @param {Scale} scale
 * @returns {(value: number) => string}
 */
function colourScale({ min, max, colours }) {
  return d3.scaleSequential([min, max], d3.piecewise(d3.interpolateRgb, colours)).clamp(true);
}
