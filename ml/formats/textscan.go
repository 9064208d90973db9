package formats

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// forEachRow calls visit with each row of data, truncated to the table's width. It skips empty rows and comments, and
// returns an error for a malformed row or a last row with a name such as Total. If visit returns io.EOF, the iteration
// stops without an error.
func (t *textTable) forEachRow(warnings *warningList, visit func(record) error) error {
	reader, err := t.open(t.profile.delimiter)
	if err != nil {
		return err
	}
	defer reader.Close()
	width := len(t.names)
	var lastLine int32
	summaryNames := summaryNameDetector{counts: map[string]int{}}
	for {
		row, err := reader.read()
		if errors.Is(err, io.EOF) {
			summary := summaryNames.findSummary()
			if summary != nil && t.options.Summary != "keep" {
				return summary.toError("line", t.options)
			}
			return nil
		}
		if err != nil {
			return err
		}
		if t.summaryLine > 0 && row.line >= t.summaryLine {
			return nil
		}
		if uint32(row.line) <= uint32(t.lastHeaderLine) { // unsigned, because a line number may overflow
			continue
		}
		formatLocation := func() string { return fmt.Sprintf("line %d", row.line) }
		filledWidth := row.filledWidth()
		switch {
		case filledWidth == 0:
			warnings.addRecurring("skipped rows whose cells are all empty", formatLocation)
			continue
		case row.hasCommentPrefix() && (filledWidth == 1 && width > 1 ||
			strings.HasPrefix(row.cells[0]+" ", "# ") && !t.profile.isData(row)):
			warnings.addRecurring("skipped comments", formatLocation)
			continue
		}
		lastCell := len(row.cells) - 1
		lastCellLine, _ := reader.csv.FieldPos(lastCell)
		if int32(lastCellLine) != row.line || strings.Contains(row.cells[lastCell], "\n") { // The row spans several lines.
			if err := t.checkQuotes(row); err != nil {
				return err
			}
		}
		if t.profile.delimiter == '\t' && row.countValues() == width && filledWidth > width {
			warnings.addRecurring("consecutive tabs are read as one", formatLocation)
			row = row.dropEmptyCells()
			filledWidth = width
		}
		if len(row.cells) < width || filledWidth > width {
			return t.newRaggedRowError(row)
		}
		if width == 1 && lastLine > 0 && row.line > lastLine+1 {
			warnings.addRecurring("empty lines in a file of one column are skipped; write NA for a missing value",
				func() string { return fmt.Sprintf("line %d", lastLine+1) })
		}
		lastLine = row.line
		summaryNames.addRow(row)
		if err := visit(record{row.cells[:width], row.line}); err != nil {
			return ignoreEOF(err)
		}
	}
}

// checkUnits returns an error if the first row of data looks like a row of units: it has no number, and one of
// numericColumns has text or a dash.
func (t *textTable) checkUnits(numericColumns []int) error {
	profile := t.profile
	i := slices.IndexFunc(profile.rows, func(row record) bool { return row.line > t.lastHeaderLine && !row.hasCommentPrefix() })
	if i < 0 || len(profile.parseNumbers(profile.rows[i])) > 0 {
		return nil
	}
	row := profile.rows[i]
	for _, j := range numericColumns {
		if j >= min(len(row.cells), profile.width) || !profile.isNumeric[j] {
			continue
		}
		_, kind := parseCellAnyMark(row.cells[j])
		isDash := row.cells[j] != "" && strings.Trim(row.cells[j], "-–—") == ""
		if kind == textCell || isDash && len(numericColumns) > 1 {
			return fmt.Errorf("%s: %s is not a number, nor is any cell of the line; "+
				"delete it if it holds units, or set %s if it is the header",
				cellPosition{"line", row.line, t.names[j]}, quoteTruncated(row.cells[j]),
				t.options.FormatSetting("header", fmt.Sprint(row.line)))
		}
	}
	return nil
}

// checkQuotes returns an error if a multi-line cell of row contains what looks like another row, or row is too short.
// Both indicate an unclosed quote.
func (t *textTable) checkQuotes(row record) error {
	for j, cell := range row.cells {
		_, rest, _ := strings.Cut(cell, "\n")
		for line := range strings.Lines(rest) {
			cells := strings.Split(line, string(t.profile.delimiter))
			isRow := len(cells) >= len(t.names) &&
				(t.profile.isData(record{cells: cells}) || !slices.Contains(t.profile.isNumeric, true))
			if isRow || len(row.cells) < len(t.names) {
				return fmt.Errorf("line %d, cell %d: a quote is not closed, so the cell runs on into later rows; "+
					`close it just before the delimiter, and write a quote within a cell as ""`, row.line, j+1)
			}
		}
	}
	return nil
}

// newRaggedRowError returns the error for a row with more or fewer cells than the table has columns.
func (t *textTable) newRaggedRowError(row record) error {
	count := len(row.cells)
	advice := "complete or delete the row"
	if count > len(t.names) {
		count = row.filledWidth()
		advice = "put quotes around a cell that holds the delimiter"
	}
	if t.sheetText != nil {
		advice = "name each column in the header, or delete the cells beside the table"
	} else if len(t.names) == 1 || len(t.names) != t.profile.usedWidth && count == t.profile.usedWidth {
		advice = "correct the header" + t.options.formatAdvice(", or set %s", "header", "LINE") +
			t.options.formatAdvice(" or %s", "delimiter", "NAME")
	}
	return fmt.Errorf("line %d (%s) has %s, and the table has %s; %s",
		row.line, quoteTruncated(strings.Join(row.cells, string(t.profile.delimiter))),
		english.Plural(count, "cell", ""), english.Plural(len(t.names), "column", ""), advice)
}
