package html

import (
	"bytes"
	"encoding/json"
	"html/template"

	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/starter"
)

// RenderReport returns a study's report as one HTML file. If figures is nil, the report has only the other sections.
func RenderReport(status starter.Status, figures *figure.Report) ([]byte, error) {
	encoded, err := EncodeFigures(figures)
	if err != nil {
		return nil, err
	}
	return RenderEncodedReport(status, encoded)
}

// EncodeFigures returns figures as the JSON that a report embeds, with the points of large panels quantized.
func EncodeFigures(figures *figure.Report) (json.RawMessage, error) {
	return json.Marshal(compactFigures(figures))
}

// RenderEncodedReport is RenderReport for the result of EncodeFigures, or for nil.
func RenderEncodedReport(status starter.Status, figures json.RawMessage) ([]byte, error) {
	page := template.Must(template.New("report").Parse(pageTemplate))
	var out bytes.Buffer
	err := page.Execute(&out, map[string]any{
		"Study": DescribeStudy(status), "Figures": figures,
		"Policy": GetContentSecurityPolicy(), "Style": template.CSS(styleSheet), "Script": template.JS(GetScript() + startScript),
	})
	return out.Bytes(), err
}
