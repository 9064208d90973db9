// The page's one tooltip.

/** @typedef {{title: string, facts: string[][], picture?: HTMLCanvasElement}} Tip Each fact is a name and a value. */

/**
 * Shows a tip beside the pointer and within the window, or hides it if there is none.
 * @param {Tip} [tip]
 * @param {MouseEvent} [event]
 */
function showTip(tip, event) {
  document.querySelector(".tooltip")?.remove();
  if (!tip || !event) return;
  const box = addElement(document.body, "div", "tooltip");
  box.role = "tooltip";
  addElement(box, "strong", "", tip.title);
  if (tip.picture) box.append(tip.picture);
  const list = addElement(box, "dl");
  for (const [name, value] of tip.facts) {
    addElement(list, "dt", "", name);
    addElement(list, "dd", "", value);
  }
  const gap = 14;
  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) => `${Math.max(0, at + gap + size <= room ? at + gap : at - gap - size)}px`;
  const { offsetWidth, offsetHeight } = box;
  box.style.left = beside(event.clientX, offsetWidth, document.documentElement.clientWidth);
  box.style.top = beside(event.clientY, offsetHeight, innerHeight);
}

/**
 * Shows what `find` gives for the pointer while it is over an element, and for a tap.
 * @param {HTMLElement} element
 * @param {(event: MouseEvent) => Tip | undefined} find
 */
function tipOn(element, find) {
  element.addEventListener("pointermove", (event) => showTip(event.buttons ? undefined : find(event), event));
  element.addEventListener("click", (event) => showTip(find(event), event));
  element.addEventListener("pointerleave", () => showTip());
}

addEventListener("scroll", () => showTip(), { passive: true });
