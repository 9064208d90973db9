package plot

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// DescribeMissingGlyphs returns a warning if the figures have a character that no font has, and otherwise "".
func DescribeMissingGlyphs(report *figure.Report) string {
	for _, f := range report.Figures {
		for _, line := range listTexts(f) {
			line = replaceUnprintable(line)
			if !needsShaping(line) {
				continue
			}
			if missing := textHandler.shaper.listMissingRunes(line); len(missing) > 0 {
				return fmt.Sprintf("no installed font has the character %q of %q, so PDF and PNG files show it as [%[1]U]; "+
					"install a font for its script, such as Noto Sans", missing[0], line)
			}
		}
	}
	return ""
}

// listTexts returns the texts that the images of f can take from a user's data or study.
func listTexts(f figure.Figure) (texts []string) {
	for _, entry := range f.Legend {
		texts = append(texts, entry.Label)
	}
	if f.Scale != nil {
		texts = append(texts, f.Scale.Label)
	}
	for _, p := range f.Panels {
		texts = append(texts, p.Title, p.Subtitle, p.MissingReason, p.X.Label, p.Y.Label)
		if p.Z != nil {
			texts = append(texts, p.Z.Label)
		}
		for _, tick := range slices.Concat(p.X.Ticks, p.Y.Ticks) {
			texts = append(texts, tick.Label)
		}
	}
	return texts
}
