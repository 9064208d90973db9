// What all the figures of a page share: the rows that points stand for, and the classes that the reader has hidden.

/**
 * @typedef {{name: string, categories?: Class[], scale?: Scale, values: Float64Array, rowCount: number}} Colouring The column that
 * colours the points. `values` has each row's value or category index, which is NaN for all but `rowCount` rows.
 */

class Scene extends EventTarget {
  /** @type {Set<number>} */
  hidden = new Set();
  /** @type {ImageBitmap | undefined} */
  sheet;
  /** @type {Colouring | undefined} */
  colouring;
  /** @type {Column | undefined} */
  requestedColumn;
  /** @type {Set<string | undefined>} The names of the hidden categories of `colouring`. */
  hiddenCategories = new Set();
  /** @type {Map<ColumnGroup, ReturnType<typeof unpackLevels>>} */
  levelsByGroup = new Map();
  /** @type {Set<number>} */
  highlightedRows = new Set();

  /** @param {Views} views */
  constructor(views) {
    super();
    const { classes = [], rows = {}, view = { azimuth: 0, elevation: 0 } } = views;
    this.columnGroups = views.column_groups ?? [];
    this.columnColours = views.column_colours ?? [];
    this.missingColour = views.missing_colour ?? "";
    this.drawnRowCount = views.drawn_row_count ?? 0;
    this.firstTurn = convertToTurn(view);
    this.classes = classes;
    this.rows = rows;
    this.classOf = unpackInts(rows.class);
    this.splitOf = unpackBytes(rows.split);
    this.sourceOf = unpackInts(rows.source);
    if (rows.sprites) {
      unpackImage(rows.sprites.image).then((sheet) => {
        this.sheet = sheet;
      });
    }
  }

  /**
   * Hides just these classes, in every figure, and sends a "filter" event.
   * @param {Iterable<number>} classes
   */
  hide(classes) {
    this.hidden = new Set(classes);
    this.dispatchEvent(new Event("filter"));
  }

  /**
   * Colours the points by a column, or in their default colours without one, and sends a "colour" event.
   * @param {Column | undefined} column
   */
  async colourBy(column) {
    if (column === this.requestedColumn) return;
    this.requestedColumn = column;
    const colouring = column && !column.is_class ? await this.readColouring(column) : undefined;
    if (column !== this.requestedColumn) return;
    this.colouring = colouring;
    this.hiddenCategories.clear();
    this.dispatchEvent(new Event("colour"));
  }

  /**
   * @param {Column} column
   * @returns {Promise<Colouring>}
   */
  async readColouring(column) {
    const group = /** @type {ColumnGroup} */ (this.columnGroups.find((candidate) => candidate.columns.includes(column)));
    const pendingLevels = this.levelsByGroup.get(group) ?? unpackLevels(group);
    this.levelsByGroup.set(group, pendingLevels);
    const start = group.columns.indexOf(column) * group.row_count;
    const levels = (await pendingLevels).subarray(start, start + group.row_count);
    const { name, categories, min = 0, max = 0 } = column;
    const continuousLevelCount = 255;
    const step = categories ? 1 : (max - min) / (continuousLevelCount - 1);
    const rows = unpackInts(group.rows);
    const values = new Float64Array(this.splitOf.length).fill(Number.NaN);
    levels.forEach((level, i) => {
      if (level) values[rows[i] ?? i] = min + step * (level - 1);
    });
    const scale = categories ? undefined : { label: name, min, max, colours: this.columnColours };
    return { name, categories, scale, values, rowCount: group.row_count };
  }

  /**
   * Returns the rows whose id is `query`. If there are none and it is N or row:N, returns the rows at index N of their files.
   * @param {string} query
   * @returns {number[]}
   */
  findRows(query) {
    const { ids = [] } = this.rows;
    for (const text of [query, query.trim()]) {
      const rows = text ? d3.range(ids.length).filter((/** @type {number} */ row) => ids[row] === text) : [];
      if (rows.length) return rows;
    }
    // A bare number is an index only without ids, because it may be a mistyped id.
    const index = Number((ids.length ? /^row:(\d+)$/ : /^(?:row:)?(\d+)$/).exec(query.trim())?.[1]);
    return d3.range(this.sourceOf.length).filter((/** @type {number} */ row) => this.sourceOf[row] === index);
  }

  /**
   * Marks just these rows in every panel, and sends a "highlight" event.
   * @param {number[]} rows
   */
  highlight(rows) {
    if (!rows.length && !this.highlightedRows.size) return;
    this.highlightedRows = new Set(rows);
    this.dispatchEvent(new Event("highlight"));
  }

  /** Returns the number of leading rows whose image or cells the page holds. */
  countPreviews() {
    return this.rows.sprites?.count ?? this.rows.cells?.length ?? 0;
  }

  /** @param {number} row */
  hasPreview(row) {
    return row < this.countPreviews();
  }

  /**
   * Returns the name of the colouring's column and a row's value in it, without the digits that the page lacks.
   * @param {Colouring} colouring
   * @param {number} row
   */
  describeValue({ name, categories, scale, values }, row) {
    const value = values[row];
    if (Number.isNaN(value)) return [name, "not in this page"];
    if (!scale) return [name, categories?.[value].name ?? ""];
    return [name, `about ${d3.tickFormat(scale.min, scale.max, 100, "~f")(value)}`];
  }

  /**
   * @param {number} row
   * @returns {Tip}
   */
  describe(row) {
    const { splits, ids, columns = [], cells } = this.rows;
    const place = splits ? `${splits[this.splitOf[row]]}, row ${this.sourceOf[row]} of its file` : `row ${row}`;
    const name = this.classes[this.classOf[row]]?.name;
    const facts = name === undefined ? [] : [["split", place]];
    if (ids?.[row]) facts.unshift(["id", ids[row]]);
    const { colouring } = this;
    facts.push(...d3.zip(columns, cells?.[row] ?? []));
    if (colouring && !facts.some(([factName]) => factName === colouring.name)) facts.push(this.describeValue(colouring, row));
    if (this.countPreviews() && !this.hasPreview(row)) {
      const sample = `${formatCount(this.countPreviews())} of the ${formatCount(this.splitOf.length)} rows`;
      facts.push([this.rows.sprites ? "image" : "cells", `omitted; the page has those of ${sample}`]);
    }
    return { title: name ?? place, facts, picture: this.thumbnail(row) };
  }

  /** @param {number} row */
  thumbnail(row) {
    if (!this.sheet || !this.rows.sprites || !this.hasPreview(row)) return;
    const { columns, width, height } = this.rows.sprites;
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d")?.drawImage(this.sheet, -(row % columns) * width, -Math.floor(row / columns) * height);
    return canvas;
  }
}
