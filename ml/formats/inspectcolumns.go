package formats

import (
	"hash/fnv"
	"math"
)

// MaxDistinct is the upper bound of ColumnInfo.DistinctCount.
const MaxDistinct = 1000

// ColumnInfo describes a column of a table.
type ColumnInfo struct {
	Name string
	// IsSkipped is true if Open reads the column only when an option names it. That applies to an empty unnamed column,
	// to row names, and to pandas types that are not measurements.
	IsSkipped    bool
	Numeric      bool // has numbers and no text
	IsInteger    bool // is numeric and has no fractions
	MissingCount int  // the number of missing cells
	// Index and Categorical are true if pandas stored the column in Parquet as an index level, or as categories.
	Index, Categorical bool
	// FormattedCount counts the cells of text that are numbers in a display format, such as (1.5), 12% or $3.
	FormattedCount  int
	NonNumericCount int // the number of cells of text
	DistinctCount   int // the number of distinct non-missing values, up to MaxDistinct
	// Unique is true if no value is missing and none repeats among the first 100,000, or among the first MaxDistinct if
	// some are fractions.
	Unique      bool
	LooksLikeID bool // Open returns an error if the column is read as a measurement.
}

// columnCollector accumulates a ColumnInfo in one pass.
type columnCollector struct {
	ColumnInfo
	idEvidence                  idEvidence
	numberCount                 int
	hasFractions, hasDuplicates bool
	seenKeys                    map[uint64]struct{} // float bits or text hashes; nil once DistinctCount and Unique are final
}

func newColumnCollectors(header tableHeader) []columnCollector {
	collectors := make([]columnCollector, len(header.names))
	for j, evidence := range newIDEvidence(header.names) {
		collectors[j] = columnCollector{Name: header.names[j], IsSkipped: header.skipReasons[j] != "", idEvidence: evidence,
			seenKeys: map[uint64]struct{}{}}
	}
	return collectors
}

func (c *columnCollector) addCell(value float64, kind cellKind, text string) {
	const maxTrackedValues = 100_000
	c.idEvidence.addValue(value)
	key := math.Float64bits(value + 0) // Adding 0 turns -0 into 0.
	switch kind {
	case missingCell:
		c.MissingCount++
		return
	case textCell:
		text = trimCell(text)
		c.NonNumericCount++
		if isFormattedNumber(text) {
			c.FormattedCount++
		}
		hash := fnv.New64a()
		hash.Write([]byte(text))
		key = hash.Sum64()
	default:
		c.numberCount++
		c.hasFractions = c.hasFractions || value != math.Trunc(value)
	}
	if c.seenKeys == nil {
		return
	}
	previousCount := len(c.seenKeys)
	c.seenKeys[key] = struct{}{}
	c.hasDuplicates = c.hasDuplicates || len(c.seenKeys) == previousCount
	c.DistinctCount = min(len(c.seenKeys), MaxDistinct)
	if len(c.seenKeys) == maxTrackedValues || c.DistinctCount == MaxDistinct && (c.hasDuplicates || c.hasFractions) {
		c.seenKeys = nil
	}
}

func finishColumns(collectors []columnCollector) []ColumnInfo {
	columns := make([]ColumnInfo, len(collectors))
	for j, collector := range collectors {
		collector.Numeric = collector.numberCount > 0 && collector.NonNumericCount == 0
		collector.IsInteger = collector.Numeric && !collector.hasFractions
		collector.Unique = collector.DistinctCount > 0 && !collector.hasDuplicates && collector.MissingCount == 0
		collector.LooksLikeID = collector.idEvidence.getReason() != ""
		columns[j] = collector.ColumnInfo
	}
	return columns
}
