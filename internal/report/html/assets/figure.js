// A figure: a caption, a legend and a grid of plots.

/**
 * @param {HTMLElement} element
 * @param {Figure} figure
 * @param {Scene} [scene] The page's rows and classes. Only the first call for an element reads it.
 */
function drawFigure(element, figure, scene) {
  viewIn(element, () => new FigureView(element, scene ?? new Scene({}))).show(figure);
}

class FigureView {
  /** @type {Plot[]} */
  plots = [];
  /** @type {Figure | undefined} */
  figure;
  /** @type {Set<string | undefined>} */
  hiddenLines = new Set();

  /**
   * @param {HTMLElement} element
   * @param {Scene} scene
   */
  constructor(element, scene) {
    this.scene = scene;
    element.classList.add("figure");
    const head = addElement(element, "header");
    this.title = addElement(head, "h3");
    this.caption = addElement(head, "p", "caption");
    this.legend = addElement(head, "div", "legend");
    addLegendExpander(this.legend);
    this.grid = addElement(element, "div", "panels");
    for (const type of ["filter", "colour"]) scene.addEventListener(type, () => this.showLegend());
  }

  /** Shows the figure's own legend, or that of the scene's colouring if the figure follows it. */
  showLegend() {
    const { figure, scene, legend } = this;
    if (!figure) return;
    const colouring = figure.colours_rows ? scene.colouring : undefined;
    const hiddenLabels = colouring ? scene.hiddenCategories : this.hiddenLines;
    refill(legend, colouring ? [colouring.name, scene.hidden.size] : [figure.legend, figure.scale], () => {
      const { scale } = colouring ?? figure;
      if (scale) addColourBar(legend, scale);
      if (colouring) addColouringKeys(legend, colouring, scene);
      else addLegend(legend, figure.legend ?? [], scene, hiddenLabels);
    });
    markLegend(legend, scene, hiddenLabels);
  }

  /** @param {Figure} figure */
  show(figure) {
    this.title.textContent = figure.title;
    this.caption.textContent = figure.caption;
    this.figure = figure;
    this.showLegend();
    const panels = figure.panels ?? [];
    this.grid.style.setProperty("--columns", String(Math.max(1, figure.columns)));
    for (const plot of this.plots.splice(panels.length)) {
      plot.end();
      this.grid.lastChild?.remove();
    }
    panels.forEach((panel, i) => {
      this.plots[i] ??= new Plot(addElement(this.grid, "div", "panel"), figure, panel, this.scene, this.hiddenLines);
      this.plots[i].show(figure, panel);
    });
  }
}
