package formats

import "slices"

// columnProfile holds the column types in the second half of a sample. Those rows are data, whatever precedes them.
type columnProfile struct {
	textSample
	usedWidth    int    // the number of columns, excluding trailing empty ones
	isNumeric    []bool // by column: it has numbers, and at least as many numbers as text cells
	hasFractions bool   // some number has a point or a comma
}

func newColumnProfile(sample textSample) columnProfile {
	p := columnProfile{textSample: sample, isNumeric: make([]bool, sample.width)}
	rows := slices.DeleteFunc(slices.Clone(sample.rows), func(row record) bool { return len(row.cells) != sample.width })
	numberCounts := make([]int, sample.width)
	textCounts := make([]int, sample.width)
	for _, row := range rows[len(rows)/2:] {
		p.usedWidth = max(p.usedWidth, row.filledWidth())
		for j, cell := range row.cells {
			if _, kind := parseCellAnyMark(cell); kind.isNumeric() {
				numberCounts[j]++
				p.hasFractions = p.hasFractions || hasPointOrComma(cell)
			} else if kind == textCell {
				textCounts[j]++
			}
		}
	}
	for j := range p.isNumeric {
		p.isNumeric[j] = numberCounts[j] > 0 && numberCounts[j] >= textCounts[j]
	}
	return p
}

// parseNumbers returns the numbers that row has in the numeric columns.
func (p columnProfile) parseNumbers(row record) (numbers []float64) {
	for j, cell := range row.cells[:min(len(row.cells), p.width)] {
		if value, kind := parseCellAnyMark(cell); p.isNumeric[j] && kind.isNumeric() {
			numbers = append(numbers, value)
		}
	}
	return numbers
}

// isData reports whether the numeric columns of row have no text, and at least one number or marker such as NA.
func (p columnProfile) isData(row record) bool {
	hasValue := false
	for j, cell := range row.cells[:min(len(row.cells), p.width)] {
		if _, kind := parseCellAnyMark(cell); p.isNumeric[j] && kind == textCell {
			return false
		}
		hasValue = hasValue || p.isNumeric[j] && cell != ""
	}
	return hasValue
}
