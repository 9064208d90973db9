// Package plot renders the figures of a figure.Report as SVG, PDF, PNG and CSV files for a paper.
package plot

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/isosweep/isosweep/internal/parallel"
	"github.com/isosweep/isosweep/internal/report/figure"
)

// CaptionsFile holds the figures' titles and captions. They are not in the images, because a paper typesets its own.
const CaptionsFile = "captions.txt"

// The resolutions of a PNG, and of rasterised dots in any format: printDPI for RenderFiles and screenDPI for RenderLatentPNG.
const printDPI, screenDPI = 300, 200

// RenderFiles returns the contents, by file name, of ID.svg, ID.pdf, ID.png and ID.csv for each figure, and of CaptionsFile.
// Each image is width wide, from MinWidth to MaxWidth. If width is 0, its panels have a fixed size instead.
func RenderFiles(ctx context.Context, report *figure.Report, width vg.Length) (map[string][]byte, error) {
	filesByFigure := make([]map[string][]byte, len(report.Figures))
	err := parallel.For(ctx, len(report.Figures), runtime.GOMAXPROCS(0), func(ctx context.Context, i int) (err error) {
		filesByFigure[i], err = renderFigure(ctx, report, report.Figures[i], width)
		if err != nil {
			return fmt.Errorf("draw figure %s: %w", report.Figures[i].ID, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for i, f := range report.Figures {
		maps.Copy(files, filesByFigure[i])
		title, caption := replaceUnprintable(f.Title), replaceUnprintable(f.Caption)
		files[CaptionsFile] = fmt.Appendf(files[CaptionsFile], "%s: %s\n%s\n\n", f.ID, title, caption)
	}
	return files, nil
}

func renderFigure(ctx context.Context, report *figure.Report, f figure.Figure, width vg.Length) (map[string][]byte, error) {
	f.Title, f.Caption = "", "" // They go to CaptionsFile instead.
	page, err := newPageLayout(report, f, printDPI, width)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	renderers := map[string]func() ([]byte, error){
		".svg": page.renderSVG, ".pdf": page.renderPDF, ".png": page.renderPNG, ".csv": page.renderCSV,
	}
	for extension, render := range renderers {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		files[f.ID+extension], err = render()
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// RenderLatentPNG renders the first figure of latent spaces that has any points, with its title and caption. It returns
// nil if there is no such figure.
func RenderLatentPNG(report *figure.Report) ([]byte, error) {
	for _, f := range report.Figures {
		if f.Section == figure.LatentSection && slices.ContainsFunc(f.Panels, func(p figure.Panel) bool { return p.Points != nil }) {
			page, err := newPageLayout(report, f, screenDPI, 0)
			if err != nil {
				return nil, err
			}
			return page.renderPNG()
		}
	}
	return nil, nil
}

func (l *pageLayout) renderPNG() ([]byte, error) {
	canvas := vgimg.NewWith(vgimg.UseWH(l.size.X, l.size.Y), vgimg.UseDPI(l.dpi))
	l.draw(canvas)
	var out bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(&out)
	return out.Bytes(), err
}

func (l *pageLayout) renderSVG() ([]byte, error) {
	canvas := vgsvg.New(l.size.X, l.size.Y)
	l.draw(canvas)
	var out strings.Builder
	_, err := canvas.WriteTo(&out)
	// vgsvg names no fallback font, declares PNG data as JPEG, and does not stretch an image to its box. It escapes the
	// quotes and brackets in text, so these patterns match only markup.
	fixes := strings.NewReplacer(
		`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
		`"data:image/jpg;`, `"data:image/png;`,
		`<image `, `<image preserveAspectRatio="none" `)
	return []byte(fixes.Replace(out.String())), err
}

func (l *pageLayout) renderPDF() ([]byte, error) {
	canvas := newPDF(l.size)
	l.draw(canvas)
	var out bytes.Buffer
	err := canvas.doc.Output(&out)
	return out.Bytes(), err
}
