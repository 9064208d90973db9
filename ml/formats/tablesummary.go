package formats

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// summaryTailRowCount is the number of last rows that are compared with the rows above them. DataFrame.describe has 8.
	summaryTailRowCount = 8
	// summarySampleRowCount is the number of first rows that show which values are common in a column.
	summarySampleRowCount = 32
	// minSummarizedRows is the fewest values that a sum or a mean is recognised for.
	minSummarizedRows = 4
	// A row is a summary if data would match as closely with a probability under maxLastRowChance for the last row,
	// or under maxOtherRowChance for the other candidates, which are many.
	maxLastRowChance  = 1e-4
	maxOtherRowChance = 1e-6
)

// summaryRow describes a row that totals or averages the others.
type summaryRow struct {
	line     int32
	evidence string
	// firstDropLine is the first line of the summary rows at the end, or 0 if dropping those would leave others in the data.
	firstDropLine int32
}

// SummaryError is the error for a table with a row that looks like a total or an average of the others.
type SummaryError struct {
	summary *summaryRow
	message string
}

func (e SummaryError) Error() string { return e.message }

// FirstLine returns the line, as in Block.Lines, from which all rows are summaries. It is 0 if they are not
// only at the end.
func (e SummaryError) FirstLine() int32 { return e.summary.firstDropLine }

// toError returns a SummaryError that names the row and the settings that resolve the ambiguity. unit is "line" or "row".
func (s *summaryRow) toError(unit string, options Options) error {
	advice := "delete all summary rows"
	if s.firstDropLine > 0 && unit == "line" && options.Summary == "" {
		advice = fmt.Sprintf("set %s to leave out the rows from line %d on",
			options.FormatSetting("summary", "drop"), s.firstDropLine)
	}
	return SummaryError{s, fmt.Sprintf("%s %d looks like a summary of the other rows: %s; %s, or set %s if it is data",
		unit, s.line, s.evidence, advice, options.FormatSetting("summary", "keep"))}
}

// columnStats accumulates the values of a column that are not missing. origin is the first value. It is
// subtracted from each term of sum and squareSum, to avoid cancellation in the variance.
type columnStats struct {
	count, origin, sum, squareSum, low, high float64
}

func addRowToStats(stats []columnStats, row []float64) {
	for j, value := range row {
		if math.IsNaN(value) {
			continue
		}
		c := &stats[j]
		if c.count == 0 {
			c.origin = value
			c.low = value
			c.high = value
		}
		if value < c.low {
			c.low = value
		}
		if value > c.high {
			c.high = value
		}
		offset := value - c.origin
		c.count++
		c.sum += offset
		c.squareSum += offset * offset
	}
}

// summaryDetector finds a first or last row whose values are the sums or means of their columns, in one pass.
type summaryDetector struct {
	width int
	// sample holds the first rows, and tail the last ones after the first row. stats covers the rows between the
	// first row and tail.
	sample, tail []float64
	stats        []columnStats
	firstLine    int32
	tailLines    []int32
}

func newSummaryDetector(width int) *summaryDetector {
	return &summaryDetector{width: width, stats: make([]columnStats, width)}
}

// addRows takes row-major values, and the line of each row.
func (d *summaryDetector) addRows(values []float64, lines []int32) {
	if len(lines) == 0 {
		return
	}
	isFirstCall := len(d.sample) == 0
	d.sample = append(d.sample, values[:min(len(values), summarySampleRowCount*d.width-len(d.sample))]...)
	if isFirstCall {
		d.firstLine = lines[0]
		values = values[d.width:]
		lines = lines[1:]
	}
	d.tail = append(d.tail, values...)
	d.tailLines = append(d.tailLines, lines...)
	excess := max(0, len(d.tailLines)-summaryTailRowCount)
	for row := range slices.Chunk(d.tail[:excess*d.width], d.width) {
		addRowToStats(d.stats, row)
	}
	d.tail = slices.Delete(d.tail, 0, excess*d.width)
	d.tailLines = slices.Delete(d.tailLines, 0, excess)
}

// findSummary returns the earliest summary among the last rows, else the first row if that is one, else nil.
func (d *summaryDetector) findSummary() *summaryRow {
	if len(d.tailLines) == 0 {
		return nil
	}
	firstRow := d.sample[:d.width]
	tail := slices.Collect(slices.Chunk(d.tail, d.width))
	// statsAbove[i] covers all rows above tail[i].
	statsAbove := [][]columnStats{slices.Clone(d.stats)}
	statsBelowFirstRow := slices.Clone(d.stats)
	addRowToStats(statsAbove[0], firstRow)
	for i, row := range tail {
		statsAbove = append(statsAbove, slices.Clone(statsAbove[i]))
		addRowToStats(statsAbove[i+1], row)
		addRowToStats(statsBelowFirstRow, row)
	}
	const evidence = "its numbers are the sums or means of their columns"
	for i, row := range tail {
		resolutions := findResolutions(row, statsBelowFirstRow)
		for start := i; start >= 0; start-- { // The summary may start above this row, with a count or a deviation.
			maxChance := maxOtherRowChance
			if start == len(tail)-1 {
				maxChance = maxLastRowChance
			}
			if d.computeChance(row, resolutions, statsAbove[start], 1) < maxChance {
				return &summaryRow{line: d.tailLines[i], evidence: evidence, firstDropLine: d.tailLines[start]}
			}
		}
		if d.computeChance(row, resolutions, statsAbove[i], 0.5) < maxOtherRowChance {
			return &summaryRow{line: d.tailLines[i], evidence: "its numbers are half the sums of their columns, " +
				"as those of a total below subtotals are"}
		}
	}
	if d.computeChance(firstRow, findResolutions(firstRow, statsBelowFirstRow), statsBelowFirstRow, 1) < maxOtherRowChance {
		return &summaryRow{line: d.firstLine, evidence: evidence}
	}
	return nil
}

// findResolutions returns the unit of the last decimal of each value: 0.01 for 2.25, and 1 for an integer. It ignores
// decimals beyond float32's precision at the column's magnitude, so sin(2π) = -2.4e-16 has the resolution of 0.
func findResolutions(row []float64, stats []columnStats) []float64 {
	const significantDigits = 6
	resolutions := make([]float64, len(row))
	for j, value := range row {
		magnitude := max(-stats[j].low, stats[j].high, math.SmallestNonzeroFloat32)
		decimalCount := max(0, significantDigits-int(math.Ceil(math.Log10(magnitude))))
		_, decimals, _ := strings.Cut(strconv.FormatFloat(value, 'f', decimalCount, 64), ".")
		resolutions[j] = math.Pow10(-len(strings.TrimRight(decimals, "0")))
	}
	return resolutions
}

// computeChance estimates the probability that a row of data would be as close as row is to each column's mean, or to
// its sum times sumFactor. It returns 1 unless most of the columns that vary match.
func (d *summaryDetector) computeChance(row, resolutions []float64, stats []columnStats, sumFactor float64) float64 {
	const float32Error = 1e-6
	const maxRounding = 0.6 // in units of the last decimal: half a unit, and a margin
	chance := 1.0
	comparedCount := 0
	matchCount := 0
	for j, value := range row {
		c := stats[j]
		if math.IsNaN(value) || c.count < minSummarizedRows || c.low == c.high {
			continue
		}
		comparedCount++
		mean := c.origin + c.sum/c.count
		deviation := math.Sqrt(max(0, c.squareSum/c.count-c.sum*c.sum/c.count/c.count))
		meanTolerance := max(maxRounding*resolutions[j], float32Error*(math.Abs(mean)+deviation))
		sumTolerance := max(maxRounding*resolutions[j], float32Error*(math.Abs(mean)+deviation)*c.count)
		sumError := math.Abs(value - sumFactor*mean*c.count)
		roundingError := resolutions[j] * math.Sqrt(c.count) // if the terms were rounded after they were summed
		var tolerance float64
		switch {
		case math.Abs(value-mean) <= meanTolerance:
			tolerance = meanTolerance
		case sumError <= sumTolerance:
			tolerance = sumTolerance
		case sumError <= roundingError && roundingError < math.Abs(value):
			tolerance = roundingError
		default:
			continue
		}
		matchCount++
		if d.isCommon(j, value, tolerance) {
			continue
		}
		chance *= min(1, 2*tolerance/max(deviation, math.Abs(value-mean)))
		if value+tolerance < c.low || value-tolerance > c.high {
			chance /= c.count
		}
	}
	if 2*matchCount <= comparedCount {
		return 1
	}
	return chance
}

// isCommon reports whether more than a few sampled values of column j lie within tolerance of value. A match is then no
// evidence: in a column that is mostly 0, the mean also rounds to 0.
func (d *summaryDetector) isCommon(j int, value, tolerance float64) bool {
	nearCount := 0
	for i := j; i < len(d.sample); i += d.width {
		if math.Abs(d.sample[i]-value) <= tolerance {
			nearCount++
		}
	}
	return nearCount > max(1, len(d.sample)/d.width/10)
}
