package formats

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// findHeader returns the index in p.rows of the header. If found is false, it is the index of the first row of data.
func (p columnProfile) findHeader(options Options, warnings *warningList) (rowIndex int, found bool, err error) {
	if options.Header > 0 {
		rowIndex = slices.IndexFunc(p.rows, func(row record) bool { return int(row.line) == options.Header })
		if rowIndex < 0 {
			return 0, false, fmt.Errorf("%s refers to an empty line, or to one too far from the start of the file",
				options.FormatSetting("header", strconv.Itoa(options.Header)))
		}
		return rowIndex, true, nil
	}
	if options.Header < 0 {
		rowIndex = slices.IndexFunc(p.rows, func(row record) bool {
			return p.isData(row) || !row.hasCommentPrefix() && 2*row.filledWidth() > p.usedWidth
		})
		return max(0, rowIndex), false, nil
	}
	firstDataRow := slices.IndexFunc(p.rows, func(row record) bool { return row.filledWidth() >= p.usedWidth && p.isData(row) })
	if firstDataRow < 0 {
		firstDataRow = len(p.rows)
	}
	rowIndex = p.selectHeader(p.rows[:firstDataRow], options)
	if rowIndex >= 0 {
		if len(p.parseNumbers(p.rows[rowIndex])) > 0 && !hasRequestedName(p.rows[rowIndex], options) {
			warnings.add("line %d is read as the header, though it has numbers; if it is data, set %s",
				p.rows[rowIndex].line, options.FormatSetting("header", "-1"))
		}
		return rowIndex, true, nil
	}
	rowIndex = max(0, slices.IndexFunc(p.rows, func(row record) bool {
		return len(row.cells) >= p.usedWidth-1 && p.isData(row)
	}))
	found, err = p.isNumericHeader(rowIndex, options, warnings)
	return rowIndex, found, err
}

// selectHeader returns the index of the header among rows, which precede the data, or -1. It prefers the candidate with
// the most filled cells, then one with a name from options, then one that is not a comment. On a tie the first is
// chosen, unless a later one follows an empty line.
func (p columnProfile) selectHeader(rows []record, options Options) int {
	best := -1
	bestScore := 0
	for i, row := range rows {
		if best >= 0 && rows[best].filledWidth() >= p.usedWidth && p.isData(row) {
			break
		}
		if !p.couldBeHeader(i) {
			continue
		}
		score := 4 * min(row.filledWidth(), p.usedWidth) // Each criterion outweighs the sum of those after it.
		if hasRequestedName(row, options) {
			score += 2
		}
		if !row.hasCommentPrefix() {
			score++
		}
		if score > bestScore || score == bestScore && row.line > rows[i-1].line+1 && len(rows) < len(p.rows) {
			best = i
			bestScore = score
		}
	}
	return best
}

// couldBeHeader reports whether row i could be the header, rather than data, a comment or a title.
func (p columnProfile) couldBeHeader(i int) bool {
	row := p.rows[i]
	isLast := i+1 == len(p.rows)
	switch {
	case p.isData(row):
		return false
	case row.hasCommentPrefix():
		continuesBelow := !isLast && p.rows[i+1].hasCommentPrefix() && strings.HasPrefix(row.cells[0], "# ")
		return !continuesBelow && p.stripCommentPrefix(row).filledWidth() == p.usedWidth
	case p.delimiter == ',' && p.width == 2 && len(row.cells) == 1:
		return !isLast && p.isData(p.rows[i+1]) // the header of one column with decimal commas
	}
	return 2*row.filledWidth() > p.usedWidth
}

// stripCommentPrefix removes the "# " that numpy.savetxt puts before a header.
func (p columnProfile) stripCommentPrefix(row record) record {
	cells := slices.Clone(row.cells)
	if cells[0] == "#" && p.delimiter == ' ' {
		cells = cells[1:]
	} else {
		cells[0] = strings.TrimPrefix(cells[0], "# ")
	}
	return record{cells, row.line}
}

// hasRequestedName reports whether row has any name in options.Label, ID, Group or Ignore, or all of options.Columns.
func hasRequestedName(row record, options Options) bool {
	requested := slices.Concat([]string{options.Label, options.ID, options.Group}, options.Ignore)
	index := newNameIndex(row.cells)
	isPresent := func(name string) bool { return name != "" && index.byFoldedName[foldName(name)] != nil }
	isAbsent := func(name string) bool { return !isPresent(name) }
	hasAllColumns := len(options.Columns) > 0 && !slices.ContainsFunc(options.Columns, isAbsent)
	return slices.ContainsFunc(requested, isPresent) || hasAllColumns
}

// isNumericHeader reports whether the row at rowIndex, which could be data, is a header such as pandas' 0, 1, 2. It
// returns an error if that is ambiguous, as for a row of wavelengths.
func (p columnProfile) isNumericHeader(rowIndex int, options Options, warnings *warningList) (bool, error) {
	row := p.rows[rowIndex]
	below := p.rows[rowIndex+1:]
	if hasRequestedName(row, options) {
		return true, nil
	}
	numbers := p.parseNumbers(row)
	var nextNumbers []float64
	if len(below) > 0 {
		nextNumbers = p.parseNumbers(below[0])
	}
	isSequence := len(numbers) > 0 && !slices.ContainsFunc(row.cells, hasPointOrComma)
	for j, value := range numbers {
		isSequence = isSequence && value == float64(j)
	}
	isOrdered := len(numbers) >= minSequenceLength && isMonotonic(numbers) && !isMonotonic(nextNumbers)
	if isSequence && (isOrdered || p.hasFractions || row.cells[0] == "") {
		warnings.add("line %d is read as the header that pandas writes for unnamed columns; if it is data, set %s",
			row.line, options.FormatSetting("header", "-1"))
		return true, nil
	}
	// In a text column, a class name occurs again below, and a column name does not.
	var hasRecurringText, hasUniqueText bool
	for j, cell := range row.cells[:min(len(row.cells), p.width)] {
		if !p.isNumeric[j] && cell != "" {
			occursBelow := slices.ContainsFunc(below, func(other record) bool {
				return j < len(other.cells) && other.cells[j] == cell
			})
			hasRecurringText = hasRecurringText || occursBelow
			hasUniqueText = hasUniqueText || !occursBelow
		}
	}
	isAmbiguous := !hasRecurringText && (isSequence || isOrdered || hasUniqueText || row.cells[0] == "" && isMonotonic(numbers))
	hasHeaderOption := options.FormatSetting("header", "-1") != ""
	if isAmbiguous && !hasHeaderOption {
		return false, fmt.Errorf("line %d (%s) could be the header or data; "+
			"start the file with a line that names the columns in words",
			row.line, quoteTruncated(strings.Join(row.cells, string(p.delimiter))))
	}
	if isAmbiguous || hasHeaderOption && !hasRecurringText && p.isUnlikeRowsBelow(rowIndex) {
		return false, fmt.Errorf("line %d (%s) could be the header or data; "+
			"set %s if it names the columns, or %s if there is no header",
			row.line, quoteTruncated(strings.Join(row.cells, string(p.delimiter))),
			options.FormatSetting("header", fmt.Sprint(row.line)), options.FormatSetting("header", "-1"))
	}
	warnings.add("there is no header, so the columns are called x1, x2, ...; if line %d is one, set %s",
		row.line, options.FormatSetting("header", fmt.Sprint(row.line)))
	return false, nil
}

// isUnlikeRowsBelow reports whether the numbers of the row at rowIndex are distinct, as names are, and either evenly
// spaced unlike every later row, or atypical of most columns.
func (p columnProfile) isUnlikeRowsBelow(rowIndex int) bool {
	const minRows = 5
	row := p.rows[rowIndex]
	below := p.rows[rowIndex+1:]
	numbers := p.parseNumbers(row)
	if len(below) < minRows || len(slices.Compact(slices.Sorted(slices.Values(numbers)))) < len(numbers) {
		return false
	}
	hasEvenSpacing := func(other record) bool { return isEvenlySpaced(p.parseNumbers(other)) }
	if isEvenlySpaced(numbers) && !slices.ContainsFunc(below, hasEvenSpacing) {
		return true
	}
	atypicalCount := 0
	for j, cell := range row.cells[:min(len(row.cells), p.width)] {
		value, kind := parseCellAnyMark(cell)
		if p.isNumeric[j] && kind.isNumeric() && isAtypical(value, !hasPointOrComma(cell), below, j) {
			atypicalCount++
		}
	}
	return 2*atypicalCount > len(numbers)
}

// isAtypical reports whether value is farther from the numbers in column j of rows than they are from each other, or is
// written as an integer while none of them is.
func isAtypical(value float64, isInteger bool, rows []record, j int) bool {
	low, high := math.Inf(1), math.Inf(-1)
	hasIntegers := false
	for _, row := range rows {
		if j >= len(row.cells) {
			continue
		}
		other, kind := parseCellAnyMark(row.cells[j])
		if kind.isNumeric() {
			low = min(low, other)
			high = max(high, other)
			hasIntegers = hasIntegers || !hasPointOrComma(row.cells[j])
		}
	}
	return isInteger && !hasIntegers || value < low-(high-low) || value > high+(high-low)
}

// isEvenlySpaced reports whether there are at least 3 values with a constant step, as years or wavelengths have.
func isEvenlySpaced(values []float64) bool {
	for i := 2; i < len(values); i++ {
		if math.Abs(values[i]-2*values[i-1]+values[i-2]) > 1e-9*math.Abs(values[i]) {
			return false
		}
	}
	return len(values) >= 3 && values[0] != values[1]
}

func isMonotonic(values []float64) bool {
	rising := true
	falling := true
	for i := 1; i < len(values); i++ {
		rising = rising && values[i] > values[i-1]
		falling = falling && values[i] < values[i-1]
	}
	return rising || falling
}
