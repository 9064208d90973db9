package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/isosweep/isosweep/internal/testutil"
)

const viewportHeight = 900

// Tab is an open page. Its methods take CSS selectors, and fail the test on an error.
type Tab struct {
	t   testing.TB
	ctx context.Context

	mu               sync.Mutex
	errors, requests []string
}

func (tab *Tab) recordEvent(event any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, "data:") {
			tab.requests = append(tab.requests, e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		tab.errors = append(tab.errors, encodeJSON(e.ExceptionDetails))
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "warning" {
			tab.errors = append(tab.errors, encodeJSON(e.Args))
		}
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			tab.errors = append(tab.errors, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

func encodeJSON(v any) string { return string(testutil.Must(json.Marshal(v))) }

// Errors returns the exceptions, console errors and warnings, failed requests and Content Security Policy violations so
// far.
func (tab *Tab) Errors() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(tab.errors)
}

// Requests returns the URL of each request so far, starting with the URL of the page.
func (tab *Tab) Requests() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(tab.requests)
}

func runAction[T any](tab *Tab, description string, action chromedp.Action[T]) T {
	tab.t.Helper()
	result, err := chromedp.Run(tab.ctx, action)
	if err != nil {
		tab.t.Fatalf("%s: %v\nthe page's errors: %q", description, err, tab.Errors())
	}
	return result
}

func (tab *Tab) runSteps(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	runAction(tab, "browser action", chromedp.Steps(steps...))
}

// Eval evaluates a JavaScript expression and returns its value. A promise is awaited.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return runAction(tab, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// WaitForExpression waits until a JavaScript expression is truthy.
func (tab *Tab) WaitForExpression(expression string) {
	tab.t.Helper()
	testutil.WaitUntil(tab.t, expression, func() bool { return Eval[bool](tab, "Boolean("+expression+")") })
}

// WaitForRender waits for three animation frames, so that pending drawing completes.
func (tab *Tab) WaitForRender() {
	tab.t.Helper()
	Eval[bool](tab, `(async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); return true })()`)
}

// Text returns the rendered text of the elements that match selector, joined by newlines.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	const script = `[...document.querySelectorAll(%s)].map(e => e.innerText ?? e.textContent).join("\n")`
	return Eval[string](tab, fmt.Sprintf(script, encodeJSON(selector)))
}

// Count returns the number of elements that match selector.
func (tab *Tab) Count(selector string) int {
	tab.t.Helper()
	return Eval[int](tab, fmt.Sprintf(`document.querySelectorAll(%s).length`, encodeJSON(selector)))
}

// Resize sets the width of the viewport, in CSS pixels.
func (tab *Tab) Resize(width int) {
	tab.t.Helper()
	tab.runSteps(chromedp.EmulateViewport(int64(width), viewportHeight))
}
