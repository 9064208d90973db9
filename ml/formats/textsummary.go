package formats

import (
	"errors"
	"strings"
)

// summaryNameDetector finds last rows whose first cell is a name such as Total. It complements summaryDetector, which
// cannot recognise values that are coarsely rounded or out of date.
type summaryNameDetector struct {
	// counts has the number of rows that start with each such name. A name that repeats is a class.
	counts map[string]int
	// lastName is the name on lastLine, or "" if the latest row has none. runStart is the first line of the consecutive
	// named rows that end there.
	lastName           string
	runStart, lastLine int32
}

func (s *summaryNameDetector) addRow(row record) {
	const maxLength = 16
	name := ""
	if len(row.cells[0]) <= maxLength {
		name = strings.ToLower(strings.Trim(row.cells[0], " :"))
	}
	switch name {
	case "total", "totals", "grand total", "sum", "mean", "average", "avg", "median", "std", "stdev", "sd":
		if s.lastName == "" {
			s.runStart = row.line
		}
		s.counts[name]++
		s.lastName = name
		s.lastLine = row.line
	default:
		s.lastName = ""
	}
}

// findSummary returns the last row if its name occurs only there, and else nil.
func (s *summaryNameDetector) findSummary() *summaryRow {
	if s.counts[s.lastName] != 1 {
		return nil
	}
	summary := &summaryRow{line: s.lastLine, evidence: "it starts with " + quoteTruncated(s.lastName), firstDropLine: s.runStart}
	for _, count := range s.counts {
		if count > 1 { // These are subtotals, or rows of a class that must not be dropped.
			summary.firstDropLine = 0
		}
	}
	return summary
}

// findSummary reads the whole table, and returns its summary row by values or else by name, or nil.
func (t *textTable) findSummary() (*summaryRow, error) {
	columns := t.findNumericColumns()
	if len(columns) == 0 {
		return nil, nil
	}
	decimal, _ := t.detectDecimalMark(columns) // An ambiguous mark is reported when the rows are read.
	detector := newSummaryDetector(len(columns))
	values := make([]float64, len(columns))
	err := t.forEachRow(new(warningList), func(row record) error {
		for k, j := range columns {
			values[k], _ = parseCell(row.cells[j], decimal.mark)
		}
		detector.addRows(values, []int32{row.line})
		return nil
	})
	var nameErr SummaryError
	if err != nil && !errors.As(err, &nameErr) {
		return nil, err
	}
	byValues := detector.findSummary()
	if byValues == nil || nameErr.summary != nil && nameErr.summary.firstDropLine < byValues.firstDropLine {
		return nameErr.summary, nil
	}
	return byValues, nil
}

// dropSummaryRows makes later passes end above the summary rows, if the table has any.
func (t *textTable) dropSummaryRows(warnings *warningList) error {
	summary, err := t.findSummary()
	if summary == nil {
		return err
	}
	if summary.firstDropLine == 0 {
		return summary.toError("line", t.options)
	}
	t.summaryLine = summary.firstDropLine
	warnings.add("left out the summary rows, from line %d on", summary.firstDropLine)
	return nil
}
