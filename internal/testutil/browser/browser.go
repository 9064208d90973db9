// Package browser drives headless Chromium in tests of the report and the dashboard.
package browser

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/isosweep/isosweep/internal/testutil"
)

// browserTimeout limits the lifetime of a browser, so that a page that hangs fails its test.
const browserTimeout = 3 * time.Minute

// Browser is a Chromium process that is killed when its test ends. It uses no GPU and resolves only loopback names.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Start starts Chromium. If it is not installed, the test is skipped, or fails in CI.
func Start(t testing.TB) *Browser {
	t.Helper()
	testutil.RequireBinary(t, "chromium", "Debian's chromium")
	ctx, cancel := context.WithTimeout(context.Background(), browserTimeout)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-proxy-server", true),
	})...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	return &Browser{t: t, ctx: ctx}
}

// OpenFile loads a local file in a new tab of the given width in CSS pixels.
func (b *Browser) OpenFile(path string, width int) *Tab {
	b.t.Helper()
	return b.Open((&url.URL{Scheme: "file", Path: testutil.Must(filepath.Abs(path))}).String(), width)
}

// Open loads a page in a new tab of the given width in CSS pixels.
func (b *Browser) Open(address string, width int) *Tab {
	b.t.Helper()
	tab := &Tab{t: b.t}
	ctx, cancel := chromedp.NewContext(b.ctx, chromedp.WithListener(tab.recordEvent))
	b.t.Cleanup(cancel)
	tab.ctx = ctx
	tab.Resize(width)
	tab.runSteps(chromedp.Navigate(address))
	tab.WaitForRender()
	return tab
}
