package manifold

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// minTwoLevelFraction is the fraction of a column's variance that a two-level step function must explain to trigger a
	// warning. For comparison, the fraction is 0.75 for uniform values and 0.81 for a cosine.
	minTwoLevelFraction = 0.95
	// minTwoLevelNodes is the node count from which such a fit is unlikely to be chance.
	minTwoLevelNodes = 20
)

// warnOfBottleneck adds a warning for the first column that is nearly a two-level step function. The smallest eigenvectors
// have that form when the graph is nearly disconnected.
func (m *Model) warnOfBottleneck(columns [][]float64) {
	for j, column := range columns {
		if fraction, minorityCount := fitTwoLevels(column); fraction > minTwoLevelFraction && len(column) >= minTwoLevelNodes {
			m.addWarning("the neighbour graph is nearly cut: coordinate %d does little but part %d of %d distinct rows from the "+
				"rest; more neighbors than %d may mend that",
				j+1, minorityCount, len(column), m.Neighbors)
			return
		}
	}
}

// fitTwoLevels returns the largest fraction of the variance of values that a split into two levels explains, and the size
// of the smaller side of that split.
func fitTwoLevels(values []float64) (fraction float64, minorityCount int) {
	sorted := slices.Clone(values)
	n := len(values)
	slices.Sort(sorted)
	floats.AddConst(-floats.Sum(sorted)/float64(n), sorted)
	var sum, explained float64
	for below := 1; below < n; below++ {
		sum += sorted[below-1]
		if between := sum * sum * float64(n) / float64(below*(n-below)); between > explained {
			explained = between
			minorityCount = min(below, n-below)
		}
	}
	return explained / floats.Dot(sorted, sorted), minorityCount
}
