package formats

import (
	"fmt"
	"slices"
	"strings"
)

// textTable is a text file whose delimiter and header are known.
type textTable struct {
	textFile
	tableHeader
	profile        columnProfile
	lastHeaderLine int32 // the line before the first row of data
	// summaryLine is the first of the summary rows that are dropped from the end, or 0.
	summaryLine int32
}

// openTextTable returns the table in a file whose format is a text table.
func openTextTable(path string, format fileFormat, options Options, warnings *warningList) (*textTable, error) {
	file, err := newTextFile(path, format, options, warnings)
	if err != nil {
		return nil, err
	}
	return newTextTable(file, warnings)
}

// newTextTable detects the delimiter, the header and the column names from a sample of the file.
func newTextTable(file textFile, warnings *warningList) (*textTable, error) {
	sample, err := file.detectDelimiter()
	if err != nil {
		return nil, err
	}
	t := &textTable{textFile: file, profile: newColumnProfile(sample)}
	headerIndex, hasHeader, err := t.profile.findHeader(file.options, warnings)
	if err != nil {
		return nil, err
	}
	for _, row := range sample.rows[:headerIndex] {
		warnings.addRecurring("skipped the text above the table", func() string {
			return fmt.Sprintf("line %d, %s", row.line, quoteTruncated(row.cells[0]))
		})
	}
	var names []string
	t.lastHeaderLine = sample.rows[headerIndex].line
	if hasHeader {
		names, err = t.readColumnNames(headerIndex)
		if err != nil {
			return nil, err
		}
	} else {
		t.lastHeaderLine--
		for j := range t.profile.usedWidth {
			names = append(names, fmt.Sprintf("x%d", j+1))
		}
	}
	t.tableHeader, err = newTableHeader(names, map[int]string{}, warnings)
	if err != nil {
		return nil, err
	}
	if hasHeader {
		t.markSkippedColumns(names, sample.rows[headerIndex+1:])
	}
	if file.options.Summary == "drop" {
		err = t.dropSummaryRows(warnings)
	}
	return t, err
}

// findNumericColumns returns the indices of the columns that hold mostly numbers in the sample.
func (t *textTable) findNumericColumns() (columns []int) {
	for j := range min(len(t.names), t.profile.width) {
		if t.profile.isNumeric[j] {
			columns = append(columns, j)
		}
	}
	return columns
}

// markSkippedColumns marks the empty unnamed columns, and the row names: the columns with a generated index name, and
// the unnamed ones before the first named column. headerNames are the names as the file spells them.
func (t *textTable) markSkippedColumns(headerNames []string, rows []record) {
	isUnnamed := func(name string) bool { return name == "" || strings.HasPrefix(name, "Unnamed: ") }
	firstNamed := slices.IndexFunc(headerNames, func(name string) bool { return !isUnnamed(name) })
	for j, name := range headerNames {
		hasValue := func(row record) bool { return j < len(row.cells) && row.cells[j] != "" }
		switch {
		case name == "" && !slices.ContainsFunc(rows, hasValue):
			t.skipReasons[j] = "a column without a name or values"
		case j < firstNamed, IsGeneratedIndexName(t.names[j]):
			t.skipReasons[j] = formatIndexReason(t.names[j], t.options)
		}
	}
}

// readColumnNames returns the names in the header row, padded with empty names to the width of the rows below
// where that is possible.
func (t *textTable) readColumnNames(headerIndex int) ([]string, error) {
	profile := t.profile
	options := t.options
	header := profile.stripCommentPrefix(profile.rows[headerIndex])
	below := profile.rows[headerIndex+1:]
	names := header.cells[:max(header.filledWidth(), min(len(header.cells), profile.usedWidth))]
	if strings.ContainsRune(strings.Join(names, ""), 0) {
		return nil, newEncodingError(int(header.line), "utf-16le", options) // ASCII text in UTF-16 has NUL bytes.
	}
	if len(names) == 1 && profile.usedWidth == 2 && profile.delimiter == ',' && options.Delimiter == "" {
		return nil, fmt.Errorf("line %d has one name over rows with a comma; name both columns%s%s", header.line,
			options.formatAdvice(", set %s if they are one number", "decimal", "comma"),
			options.formatAdvice(", or %s if it is a title", "header", "-1"))
	}
	if len(names) == profile.usedWidth-1 && startWithRowNames(below) { // R writes no name above its row names.
		names = slices.Concat([]string{""}, names)
	}
	return names, nil
}

// startWithRowNames reports whether the first cells could be row names: all different, and none a fraction.
func startWithRowNames(rows []record) bool {
	seen := map[string]bool{}
	for _, row := range rows {
		first := row.cells[0]
		if _, kind := parseCellAnyMark(first); seen[first] || kind.isNumeric() && hasPointOrComma(first) {
			return false
		}
		seen[first] = true
	}
	return true
}
