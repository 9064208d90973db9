package formats

import (
	"errors"
	"slices"
	"strings"
)

// delimiters lists the candidates in order of preference. listDelimiterNames has the same order.
const delimiters = ";\t|, "

func listDelimiterNames() []string { return []string{"semicolon", "tab", "pipe", "comma", "space"} }

// textSample holds the first non-empty rows of a text file, split at one delimiter.
type textSample struct {
	delimiter rune
	rows      []record
	width     int   // the most common number of cells
	err       error // the error that ended the sample early, if any
}

// detectDelimiter returns the sample for the file's delimiter. That is Options.Delimiter, or the delimiter that a first
// line such as "sep=;" names, or else the candidate with the highest computeScore.
func (f textFile) detectDelimiter() (textSample, error) {
	candidates := delimiters
	if i := slices.Index(listDelimiterNames(), f.options.Delimiter); i >= 0 {
		candidates = delimiters[i : i+1]
	}
	var best textSample
	bestScore := -1
	for _, delimiter := range candidates {
		sample, err := f.readSample(delimiter)
		if err != nil {
			return sample, err
		}
		if len(sample.rows) > 0 {
			first := strings.ToLower(strings.Join(sample.rows[0].cells, string(delimiter)))
			if named, found := strings.CutPrefix(first, "sep="); found && strings.HasPrefix(named, string(delimiter)) {
				best = sample
				break
			}
		}
		if score := sample.computeScore(f.options); score > bestScore {
			best = sample
			bestScore = score
		}
	}
	if best.err == nil && len(best.rows) == 0 {
		best.err = errors.New("the file has no rows")
	}
	return best, best.err
}

// readSample reads up to maxRows rows, and stops after targetBytes once it has minRows. Comments do not count as rows.
func (f textFile) readSample(delimiter rune) (textSample, error) {
	const minRows, maxRows, targetBytes = 10, 500, 128 << 10
	sample := textSample{delimiter: delimiter}
	reader, err := f.open(delimiter)
	if err != nil {
		return sample, err
	}
	defer reader.Close()
	countByWidth := map[int]int{}
	rowCount := 0
	for rowCount < maxRows {
		offset := reader.csv.InputOffset()
		if rowCount >= minRows && offset >= targetBytes || offset >= 2*MaxLineBytes {
			break
		}
		row, err := reader.read()
		if err != nil {
			sample.err = ignoreEOF(err)
			break
		}
		if len(row.cells) > MaxColumns+1 { // A trailing delimiter adds one empty cell.
			sample.err = newTooManyColumnsError(float64(row.filledWidth()))
			sample.width = len(row.cells)
			break
		}
		if row.filledWidth() == 0 {
			continue
		}
		row.cells = slices.Clone(row.cells)
		for j, cell := range row.cells {
			row.cells[j] = strings.TrimSpace(cell)
		}
		sample.rows = append(sample.rows, row)
		if row.hasCommentPrefix() && len(sample.rows) < 20*maxRows {
			continue
		}
		rowCount++
		width := len(row.cells)
		countByWidth[width]++
		if countByWidth[width] >= countByWidth[sample.width] {
			sample.width = width
		}
	}
	if sample.width == 0 && len(sample.rows) > 0 {
		sample.width = len(sample.rows[len(sample.rows)-1].cells)
	}
	if delimiter == '\t' {
		sample.mergeAlignmentTabs()
	}
	return sample, nil
}

// mergeAlignmentTabs removes the empty cells from a sample whose columns are aligned with runs of tabs. In such a sample
// the rows differ in length and all have the same number of values, so that no empty cell can be a missing value.
func (s *textSample) mergeAlignmentTabs() {
	valueCounts := map[int]bool{}
	lengths := map[int]bool{}
	filledLengths := map[int]bool{}
	for _, row := range s.rows {
		valueCount := row.countValues()
		if valueCount > 1 && !row.hasCommentPrefix() {
			valueCounts[valueCount] = true
			lengths[len(row.cells)] = true
			filledLengths[row.filledWidth()] = true
		}
	}
	if len(valueCounts) != 1 || len(lengths) == 1 || len(filledLengths) == 1 {
		return
	}
	for i, row := range s.rows {
		s.rows[i] = row.dropEmptyCells()
	}
	for valueCount := range valueCounts {
		s.width = valueCount
	}
}

// hasCommentPrefix reports whether the first cell starts with # and is not a missing-value marker such as #N/A.
func (r record) hasCommentPrefix() bool {
	if !strings.HasPrefix(r.cells[0], "#") {
		return false
	}
	_, kind := parseCellAnyMark(r.cells[0])
	return kind == textCell
}

// computeScore rates the sample's delimiter by the mean number of characters that parse as numbers, counting only rows
// of width s.width. On a tie, a delimiter that splits the rows at all scores higher.
func (s textSample) computeScore(options Options) int {
	if s.width > MaxColumns+1 {
		return 1 << 40 // This sample must be chosen, so that its error is reported.
	}
	total := 0
	for _, row := range s.rows {
		if len(row.cells) != s.width {
			continue
		}
		length := 0
		if s.width > 1 && (s.delimiter != ',' || options.Decimal != "comma") {
			length++
		}
		for _, cell := range row.cells {
			if _, kind := parseCellAnyMark(cell); kind.isNumeric() {
				length += 2 * (len(cell) + 1)
			} else if s.delimiter == ' ' && strings.ContainsAny(cell, delimiters[:4]) {
				length = 0 // Another delimiter occurs, so the spaces are within cells.
				break
			}
		}
		total += length
	}
	return 1000 * total / max(1, len(s.rows))
}
