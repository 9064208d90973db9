package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/isosweep/isosweep/starter"
)

// Formatter renders results in one output format.
type Formatter func(starter.Results) string

// GetFormattersByName maps the name of each output format to its Formatter.
func GetFormattersByName() map[string]Formatter {
	return map[string]Formatter{
		"text": formatText, "csv": FormatCSV, "markdown": formatMarkdown, "latex": formatLaTeX,
		"json": func(results starter.Results) string { return FormatJSON(results) },
	}
}

// FormatJSON renders one indented document. It panics unless document consists of finite numbers, strings, lists and maps.
func FormatJSON(document any) string {
	text, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		panic(err)
	}
	return string(text) + "\n"
}

// AlignColumns renders rows of cells as left-aligned columns, two spaces apart and without trailing spaces.
func AlignColumns(rows [][]string) string {
	var aligned, trimmed strings.Builder // Writes to a strings.Builder cannot fail.
	writer := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(writer, strings.Join(row, "\t"))
	}
	_ = writer.Flush()
	for line := range strings.Lines(aligned.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// formatText renders the table, its legend and its notes for a terminal.
func formatText(results starter.Results) string {
	table := NewTable(results)
	legend := FormatLegend(table.listLegendEntries())
	return table.Title + "\n\n" + AlignColumns(table.listCells()) + legend + "\n" + strings.Join(table.Notes, "\n") + "\n"
}

func joinEscaped(cells []string, escape func(string) string, separator string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = escape(cell)
	}
	return strings.Join(escaped, separator)
}

// formatMarkdown renders the table, its legend as a list, and each note as a paragraph.
func formatMarkdown(results starter.Results) string {
	table := NewTable(results)
	escape := strings.NewReplacer("*", `\*`, "_", `\_`, "[", `\[`, "|", `\|`, "<", `\<`).Replace
	lines := []string{escape(table.Title), ""}
	cells := table.listCells()
	headerRule := slices.Repeat([]string{"---"}, len(cells[0]))
	for _, row := range slices.Insert(cells, 1, headerRule) {
		lines = append(lines, "| "+joinEscaped(row, escape, " | ")+" |")
	}
	lines = append(lines, "")
	for _, entry := range table.listLegendEntries() {
		lines = append(lines, "- `"+entry.Term+"`: "+escape(entry.Description))
	}
	for _, note := range table.Notes {
		lines = append(lines, "", escape(note))
	}
	return strings.Join(lines, "\n") + "\n"
}

// formatLaTeX renders a table environment for the booktabs package, with the notes in its caption and the legend in
// small type below it.
func formatLaTeX(results starter.Results) string {
	table := NewTable(results)
	escape := strings.NewReplacer("*", `$\star$`, "±", `$\pm$`, "_", `\_`, "&", `\&`, "%", `\%`, "#", `\#`, "$", `\$`,
		"{", `\{`, "}", `\}`, "~", `\~{}`, "^", `\^{}`, `\`, `\textbackslash{}`).Replace
	formatRow := func(row []string) string { return joinEscaped(row, escape, " & ") + ` \\` }
	cells := table.listCells()
	leadingAlignments := "llrl"
	if table.OmitsLatent {
		leadingAlignments = "lll"
	}
	lines := []string{
		`\begin{table}`, `\centering`, `\caption{` + escape(table.Title+". "+strings.Join(table.Notes, " ")) + `}`,
		`\begin{tabular}{` + leadingAlignments + strings.Repeat("r", len(table.Columns)) + `l}`, `\toprule`, formatRow(cells[0]), `\midrule`,
	}
	for _, row := range cells[1:] {
		lines = append(lines, formatRow(row))
	}
	lines = append(lines, `\bottomrule`, `\end{tabular}`, `\par\smallskip\raggedright\footnotesize`)
	for _, entry := range table.listLegendEntries() {
		lines = append(lines, `\textbf{`+escape(entry.Term)+`}: `+escape(entry.Description)+".")
	}
	return strings.Join(append(lines, `\end{table}`), "\n") + "\n"
}
