package formats

import (
	"fmt"
	"math"
	"regexp"
	"slices"
)

const (
	// A column is tested after earlyIDRowCount rows. If it does not look like an id then, it is tested again after at most
	// maxIDRows rows, because shuffled row numbers need about sqrt(20 × their range) rows to be detected.
	earlyIDRowCount = 1000
	maxIDRows       = 20_000
	// maxIDCells reduces maxIDRows for wide tables, which bounds the memory for detecting duplicates.
	maxIDCells = 4_000_000
	// minSequenceLength and minAscendingLength are the fewest rows that are unlikely to count up by one, or to ascend, by chance.
	minSequenceLength  = 5
	minAscendingLength = 10
	// maxMeanGap is the largest mean step of ascending row numbers. A column with larger steps is a table's sort key.
	maxMeanGap = 100
	// maxIDChance bounds the probability that any measurement of a table is mistaken for shuffled row numbers.
	maxIDChance = 1e-3
)

var (
	idNamePattern = regexp.MustCompile(
		`(?i:^(id|idx|index|level_\d+|row[\W_]?(id|index|names?|no|num|number)?)$|[\W_]id$|^id[\W_])|[a-z]I[dD]$`)
	generatedIndexPattern = regexp.MustCompile(`^(Unnamed: 0(\.\d+)*|__index_level_\d+__|(?i:row\.names)|\.\.\.1)$`)
	// rIndexPattern matches the name that R's read.csv gives to an unnamed column. If the table also has a column Y, X
	// is a coordinate.
	rIndexPattern = regexp.MustCompile(`^X(\.\d+)?$`)
)

// IsGeneratedIndexName reports whether name is one that pandas, Arrow or R gives to a column of row names.
func IsGeneratedIndexName(name string) bool { return generatedIndexPattern.MatchString(name) }

// idEvidence accumulates the evidence that a column identifies rows instead of measuring them.
type idEvidence struct {
	hasIDName, isFirstColumn bool
	rowLimit                 int     // how many rows are examined
	maxChance                float64 // this column's part of maxIDChance

	rowCount                                           int
	lastValue, low, high                               float64
	hasFractions, hasJumps, hasDescents, hasDuplicates bool
	seenValues                                         map[float64]struct{} // nil once the column cannot be an id
	earlyReason                                        string               // getReason's result after earlyIDRows rows
	// isRangeTooWide is true if the range is so wide that rowLimit distinct values would be no evidence of row numbers.
	isRangeTooWide bool
}

// newIDEvidence returns the initial state for each column of a table.
func newIDEvidence(names []string) []idEvidence {
	evidence := make([]idEvidence, len(names))
	hasY := slices.Contains(names, "Y")
	rowLimit := max(earlyIDRowCount, min(maxIDRows, maxIDCells/max(1, len(names))))
	for j, name := range names {
		isRIndex := j < 2 && !hasY && rIndexPattern.MatchString(name)
		evidence[j] = idEvidence{
			hasIDName:     idNamePattern.MatchString(name) || IsGeneratedIndexName(name) || isRIndex,
			isFirstColumn: j == 0,
			rowLimit:      rowLimit,
			maxChance:     maxIDChance / float64(len(names)),
			low:           math.Inf(1),
			high:          math.Inf(-1),
		}
	}
	return evidence
}

func (e *idEvidence) addValue(value float64) {
	if e.rowCount == e.rowLimit || e.hasFractions || e.isRangeTooWide {
		return
	}
	if e.rowCount == 0 {
		e.seenValues = map[float64]struct{}{}
	}
	_, isDuplicate := e.seenValues[value]
	e.hasDuplicates = e.hasDuplicates || isDuplicate
	e.hasFractions = value != math.Trunc(value)
	e.hasJumps = e.hasJumps || e.rowCount > 0 && value != e.lastValue+1
	e.hasDescents = e.hasDescents || e.rowCount > 0 && value < e.lastValue
	e.lastValue = value
	e.low = min(e.low, value)
	e.high = max(e.high, value)
	e.rowCount++
	e.isRangeTooWide = !e.hasIDName && e.high-e.low > multiplySizes(e.rowLimit, e.rowLimit)
	if e.hasDuplicates || e.hasFractions || e.isRangeTooWide {
		e.seenValues = nil
	} else {
		e.seenValues[value] = struct{}{}
	}
	if e.rowCount == earlyIDRowCount {
		e.earlyReason = e.getReason()
	}
}

// getReason returns why the column looks like an id, or "" if it does not.
func (e *idEvidence) getReason() string {
	switch {
	case e.earlyReason != "", e.hasFractions, e.hasDuplicates, e.isRangeTooWide, e.rowCount < 2:
		return e.earlyReason
	case !e.hasJumps && e.rowCount >= minSequenceLength:
		return "it counts up by one"
	case e.hasIDName:
		return "it has the name of one, and distinct integers"
	case e.low < 0:
		return ""
	case e.isFirstColumn && !e.hasDescents && e.rowCount >= minAscendingLength &&
		e.high-e.low < multiplySizes(maxMeanGap, e.rowCount):
		return "it is the first column, and its integers only ascend, as filtered row numbers do"
	case computeDistinctChance(e.rowCount, e.high-e.low+1) < e.maxChance:
		return fmt.Sprintf("none of %s integers from %s to %s repeats, as with shuffled row numbers",
			formatCount(e.rowCount), formatCount(e.low), formatCount(e.high))
	}
	return ""
}

// computeDistinctChance returns the probability that drawCount uniform draws from valueCount values are all distinct.
// Any other distribution over those values has a lower one.
func computeDistinctChance(drawCount int, valueCount float64) float64 {
	chance := 1.0
	for i := range drawCount {
		chance *= 1 - float64(i)/valueCount
	}
	return chance
}

// idDetector looks for ids among a table's numeric columns.
type idDetector struct {
	names    []string
	evidence []idEvidence
}

func newIDDetector(layout columnLayout) *idDetector {
	detector := new(idDetector)
	evidence := newIDEvidence(layout.names)
	for _, j := range layout.numericColumns {
		detector.names = append(detector.names, layout.names[j])
		detector.evidence = append(detector.evidence, evidence[j])
	}
	return detector
}

func (d *idDetector) addRows(values []float64) {
	for row := range slices.Chunk(values, len(d.evidence)) {
		for j, value := range row {
			d.evidence[j].addValue(value)
		}
	}
}

// getRowLimit returns the number of rows after which the result of checkColumns cannot change.
func (d *idDetector) getRowLimit() int { return d.evidence[0].rowLimit }

// checkColumns returns an error for the first column that looks like an id. It warns of an integer column that only has
// the name of one.
func (d *idDetector) checkColumns(options Options, warnings *warningList) error {
	for j, name := range d.names {
		evidence := &d.evidence[j]
		if reason := evidence.getReason(); reason != "" {
			return fmt.Errorf("column %s looks like an id: %s. Keep it as one with %s, leave it out with %s, "+
				"or list the measurements under %s",
				quoteTruncated(name), reason,
				options.FormatSetting("id", name), options.FormatSetting("ignore", name), options.FormatSetting("columns", "..."))
		}
		if evidence.hasIDName && !evidence.hasFractions {
			warnings.add("column %s is read as a measurement despite its name; if it is not one, set %s",
				quoteTruncated(name), options.formatAlternatives(name, "group", "ignore"))
		}
	}
	return nil
}
