package browser

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Point is a position in the viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// ScrollToPoint scrolls the first element that matches selector into view, and returns the position at xFraction of its
// width and yFraction of its height.
func (tab *Tab) ScrollToPoint(selector string, xFraction, yFraction float64) Point {
	tab.t.Helper()
	element := fmt.Sprintf("document.querySelector(%s)", encodeJSON(selector))
	Eval[bool](tab, element+`.scrollIntoView({block: "center", inline: "center", behavior: "instant"}), true`)
	tab.WaitForRender()
	const script = "(box => ({x: box.x + %g * box.width, y: box.y + %g * box.height}))(%s.getBoundingClientRect())"
	return Eval[Point](tab, fmt.Sprintf(script, xFraction, yFraction, element))
}

// Hover moves the pointer to p.
func (tab *Tab) Hover(p Point) {
	tab.t.Helper()
	tab.runSteps(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, p.X, p.Y))
	tab.WaitForRender()
}

// Click clicks the centre of the first element that matches selector.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	p := tab.ScrollToPoint(selector, 0.5, 0.5)
	tab.runSteps(chromedp.MouseClickXY(p.X, p.Y))
	tab.WaitForRender()
}

// Type replaces the text of the first input that matches selector by typing text, which must not be empty.
func (tab *Tab) Type(selector, text string) {
	tab.t.Helper()
	Eval[bool](tab, fmt.Sprintf(`(input => (input.focus(), input.select(), true))(document.querySelector(%s))`, encodeJSON(selector)))
	tab.runSteps(chromedp.KeyEvent(text))
	tab.WaitForRender()
}

// Drag moves the pointer between two positions with the left button pressed.
func (tab *Tab) Drag(from, to Point) {
	tab.t.Helper()
	withButtonPressed := func(p *input.DispatchMouseEventParams) { p.Buttons = 1 }
	tab.runSteps(
		chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, from.X, from.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, to.X, to.Y, chromedp.ButtonLeft, withButtonPressed),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, to.X, to.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	tab.WaitForRender()
}

// Pinch sends a wheel event with Ctrl at p, as a touchpad pinch does. A negative delta zooms in.
func (tab *Tab) Pinch(p Point, delta float64) {
	tab.t.Helper()
	// Chromium requires both deltas, and a value of 0 is omitted from the message.
	tab.runSteps(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseWheel, p.X, p.Y, chromedp.ButtonModifiers(chromedp.ModifierCtrl),
		func(p *input.DispatchMouseEventParams) { p.DeltaX, p.DeltaY = 1e-9, delta }))
	tab.WaitForRender()
}
