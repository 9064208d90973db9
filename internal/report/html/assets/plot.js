// One panel: layers on a canvas under axes in SVG. Away from the window it waits its turn, and takes fewer pixels.

class Plot {
  /** @type {Set<Plot>} */
  static waiting = new Set();

  /** Draws one of the plots that are away from the window, and lets the browser do other things before the next. */
  static drawWaiting() {
    const [plot] = Plot.waiting;
    Plot.waiting.delete(plot);
    if (Plot.waiting.size) setTimeout(Plot.drawWaiting);
    plot?.draw();
  }

  /** @type {Layers | undefined} */
  layers;
  /** @type {Scatter | undefined} */
  scatter;
  /** @type {ImageBitmap | undefined} */
  picture;
  /** @type {Plane | Space | undefined} */
  view;
  near = false;
  request = 0;

  /**
   * @param {HTMLElement} element
   * @param {Figure} figure
   * @param {Panel} panel
   * @param {Scene} scene
   * @param {Set<string | undefined>} hiddenLines The labels of the lines that the figure's legend hides.
   */
  constructor(element, figure, panel, scene, hiddenLines) {
    this.figure = figure;
    this.panel = panel;
    this.scene = scene;
    this.hiddenLines = hiddenLines;
    this.turn = scene.firstTurn;
    this.title = addElement(element, "h4");
    this.subtitle = addElement(element, "p", "subtitle");
    this.missing = addElement(element, "div", "missing");
    this.area = addElement(element, "div", "plot");
    this.canvas = addElement(this.area, "canvas");
    this.canvas.role = "img";
    this.svg = d3.select(this.area).append("svg");
    this.status = addElement(this.area, "p", "plot-status");
    this.zoom = addGestures(this);
    tipOn(this.area, (event) => this.pointAt(event));
    this.area.addEventListener("pointerleave", () => this.svg.select(".ring").remove());

    this.observers = [
      new ResizeObserver(() => this.redraw()),
      new IntersectionObserver((changes) => this.approach(changes[changes.length - 1].isIntersecting), { rootMargin: "400px" }),
    ];
    for (const observer of this.observers) observer.observe(this.area);
    this.life = new AbortController();
    scene.addEventListener("filter", () => this.redraw(), { signal: this.life.signal });
    scene.addEventListener("highlight", () => this.panel.points && this.redraw(), { signal: this.life.signal });
    scene.addEventListener("colour", () => this.recolour(), { signal: this.life.signal });
    addEventListener("beforeprint", () => this.draw(true), { signal: this.life.signal });
  }

  /**
   * @param {Figure} figure
   * @param {Panel} panel
   */
  show(figure, panel) {
    Object.assign(this, { figure, panel, layers: undefined, scatter: undefined, picture: undefined, view: undefined });
    this.title.textContent = this.canvas.ariaLabel = panel.title;
    this.subtitle.textContent = panel.subtitle ?? "";
    this.subtitle.title = panel.trials?.join(", ") ?? "";
    this.missing.textContent = panel.missing ?? "";
    this.missing.hidden = !panel.missing;
    this.area.hidden = !!panel.missing;
    this.area.classList.toggle("turns", !!panel.z);
    if (panel.images) {
      unpackImage(panel.images.png).then((picture) => {
        this.picture = picture;
        this.redraw();
      });
    }
    this.redraw();
  }

  end() {
    this.life.abort();
    Plot.waiting.delete(this);
    for (const observer of this.observers) observer.disconnect();
  }

  recolour() {
    if (!this.figure.colours_rows) return;
    this.scatter = undefined;
    this.redraw();
  }

  /** @param {boolean} near */
  approach(near) {
    this.near = near;
    this.redraw();
  }

  /** Draws at the next frame, once however often it is asked. */
  redraw() {
    this.request ||= requestAnimationFrame(() => {
      this.request = 0;
      if (this.near) return this.draw();
      this.fit();
      if (!Plot.waiting.size) setTimeout(Plot.drawWaiting);
      Plot.waiting.add(this);
    });
  }

  /** Gives the plot its shape, and returns its width and height. */
  fit() {
    const width = this.area.clientWidth;
    const height = panelHeight(this.panel, width, this.picture);
    if (width) this.area.style.aspectRatio = `${width} / ${height}`;
    return [width, height];
  }

  /** @param {boolean} sharp Points fall on whole pixels, so it takes two or more to a CSS pixel to look smooth. */
  draw(sharp = this.near) {
    const [width, height] = this.fit();
    if (width < 100) return; // It is hidden, or has no room for axes.
    const { panel, figure, canvas } = this;
    this.layers ??= unpackPanel(panel);
    const { heat, points } = this.layers;
    this.scatter ??= points && new Scatter(points, figure, this.scene, this.hiddenLines);
    const zoom = d3.zoomTransform(this.area);
    const view = panel.z ? new Space(panel, width, height, zoom, this.turn) : new Plane(panel, width, height, zoom);
    this.view = view;
    const { frame } = view;
    this.zoom.extent([[frame.left, frame.top], [frame.left + frame.width, frame.top + frame.height]]);
    view.drawAxes(this.svg.attr("viewBox", [0, 0, width, height]).text(""));
    removeOverlappingLabels(this.area.querySelectorAll("text:not(.label)"));

    const density = sharp ? Math.max(2, Math.round(devicePixelRatio)) : 1;
    Object.assign(canvas, { width: width * density, height: height * density });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
    context.scale(density, density);
    context.rect(frame.left, frame.top, frame.width, frame.height);
    context.clip();
    context.fillStyle = "white";
    context.fillRect(0, 0, width, height);
    if (view instanceof Space) view.drawWalls(context);
    if (view instanceof Plane && this.picture) drawPicture(context, view, this.picture);
    if (view instanceof Plane && heat && figure.scale) drawHeat(context, view, heat, figure.scale);
    this.scatter?.draw(context, view, zoom.k, !!heat);
    if (view instanceof Plane) for (const line of this.shownLines()) drawLine(context, view, line);
    const highlightNote = this.drawHighlights(frame);
    const isRotated = view instanceof Space && this.turn !== this.scene.firstTurn;
    this.status.textContent = highlightNote || (isRotated ? `--view ${formatTurn(this.turn)}` : "");
  }

  /**
   * Rings the points of the scene's highlighted rows. Returns why it ringed none, or "".
   * @param {Frame} frame
   */
  drawHighlights({ left, top, width, height }) {
    const { scatter, scene } = this;
    if (!scatter || !scene.highlightedRows.size) return "";
    const maxRingCount = 200;
    const { x, y } = scatter.placed;
    /** @type {number[]} */
    const indices = d3.range(x.length).filter((/** @type {number} */ i) => scene.highlightedRows.has(scatter.rows[i]));
    const inView = indices.filter((i) => x[i] >= left && x[i] <= left + width && y[i] >= top && y[i] <= top + height);
    for (const i of inView.slice(0, maxRingCount)) {
      for (const className of ["highlight-outline", "highlight"]) {
        this.svg.append("circle").attr("class", className).attr("r", 7).attr("cx", x[i]).attr("cy", y[i]);
      }
    }
    if (inView.length) return "";
    return indices.length ? "Row out of view" : "Row not in this panel";
  }

  shownLines() {
    const lines = (this.layers?.lines ?? []).filter((line) => !this.scene.hidden.has(line.class) && !this.hiddenLines.has(line.label));
    if (!this.figure.colours_rows || !this.scene.colouring) return lines;
    return lines.map((line) => (line.class >= 0 ? { ...line, colour: "#666666" } : line)); // The legend lacks the classes' colours.
  }

  /**
   * Rings what is under the pointer, and describes it.
   * @param {MouseEvent} event
   */
  pointAt(event) {
    const [x, y] = d3.pointer(event, this.area);
    const found = event.target instanceof HTMLButtonElement ? undefined : findInPlot(this, x, y);
    this.svg.select(".ring").remove();
    if (found?.at) this.svg.append("circle").attr("class", "ring").attr("r", 5).attr("cx", found.at[0]).attr("cy", found.at[1]);
    return found;
  }
}
