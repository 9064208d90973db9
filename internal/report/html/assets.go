// Package html presents a study in a browser: as one self-contained report, or as parts of a live page.
//
// A live page loads GetStyleSheet and GetScript, and calls these JavaScript functions whenever it has new JSON. Each
// fills the given element, and preserves the reader's zoom, hidden series and scroll position.
//
//	drawTable(element, study.table)            // study is the result of DescribeStudy
//	drawGraph(element, study.graph)
//	drawProvenance(element, study.provenance)
//	drawFigure(element, figure)                // figure is a figure.Figure without classes, such as training curves
//
// The script's top-level names are global. It needs no inline style, no eval and no request.
package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io/fs"
	"strings"
)

var (
	//go:embed assets/*.js
	scripts embed.FS
	//go:embed assets/page.css
	styleSheet string
	//go:embed assets/report.html
	pageTemplate string
	//go:embed d3/d3.min.js
	d3 string
	//go:embed d3/LICENSE
	d3Licence string
)

// startScript follows GetScript in a report, and draws it.
const startScript = "drawReport();"

// GetStyleSheet returns the style sheet of every page.
func GetStyleSheet() string { return styleSheet }

// GetScript returns D3 and the drawing functions. It calls none of them.
func GetScript() string {
	parts := []string{"/* D3:\n" + d3Licence + "*/", d3}
	names, _ := fs.Glob(scripts, "assets/*.js") // The pattern is valid, and the files are embedded.
	for _, name := range names {
		text, _ := scripts.ReadFile(name)
		parts = append(parts, string(text))
	}
	return `"use strict";` + "\n" + strings.Join(parts, "\n")
}

// GetContentSecurityPolicy returns the policy that a report embeds. It allows only the report's own script and style
// sheet, and no request.
func GetContentSecurityPolicy() string {
	return fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'",
		formatHashSource(GetScript()+startScript), formatHashSource(styleSheet))
}

// formatHashSource returns the Content-Security-Policy source expression that allows the inline text.
func formatHashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
