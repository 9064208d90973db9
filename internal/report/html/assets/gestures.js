// Zooming, moving and turning a plot. The plain wheel and a single finger are left to scroll the page.

/**
 * Returns the plot's d3.ZoomBehavior.
 * @param {Plot} plot
 */
function addGestures(plot) {
  const area = d3.select(plot.area);
  /** @type {(event: MouseEvent & TouchEvent) => boolean} */
  const zooms = (event) => {
    if (event.type === "wheel") return event.ctrlKey || event.metaKey;
    if (event.type === "touchstart") return event.touches.length > 1;
    return event.type === "mousedown" && !event.button && (!plot.panel.z || event.shiftKey);
  };
  const zoom = d3.zoom().scaleExtent([0.25, 500]).filter(zooms).on("zoom", () => plot.redraw())
    // A pinch sends small steps and a wheel large ones.
    .wheelDelta((/** @type {WheelEvent} */ event) => Math.min(Math.max(-0.02 * event.deltaY, -0.5), 0.5));
  const reset = () => {
    plot.turn = plot.scene.firstTurn;
    area.call(zoom.transform, d3.zoomIdentity);
  };
  area.call(zoom).on("dblclick.zoom", null);
  plot.canvas.addEventListener("dblclick", reset);

  plot.area.addEventListener("pointermove", (event) => {
    if (!plot.panel.z || event.buttons !== 1 || event.shiftKey) return;
    const radians = Math.PI / plot.area.clientWidth;
    const pitch = Math.min(Math.max(plot.turn.pitch + event.movementY * radians, -Math.PI / 2), Math.PI / 2);
    plot.turn = { yaw: plot.turn.yaw + event.movementX * radians, pitch };
    plot.redraw();
  });

  const tools = addElement(plot.area, "div", "tools");
  addButton(tools, "+", "Zoom in", () => area.call(zoom.scaleBy, 2));
  addButton(tools, "−", "Zoom out", () => area.call(zoom.scaleBy, 0.5));
  addButton(tools, "↺", "Reset the view", reset);
  addButton(tools, "⤢", "Enlarge, or shrink again", () => {
    plot.area.parentElement?.classList.toggle("large");
    area.call(zoom.transform, d3.zoomIdentity);
    plot.area.scrollIntoView({ block: "nearest" });
  });
  return zoom;
}
