package datasets

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// relativeTolerance is a few times the relative error of a float32.
const relativeTolerance = 2e-7

// CountRowsTrainedOnBy counts the validation and test rows of d that are training rows of any of others. Rows are
// compared by value in their files' units, within the rounding error of the two scalings. If d is preprocessed,
// others must have the same steps.
func (d *Dataset) CountRowsTrainedOnBy(others ...*Dataset) (validation, test int) {
	var indexes []*projectionIndex
	for _, other := range others {
		if other.Train.Rows.Width() == d.Train.Rows.Width() {
			indexes = append(indexes, newProjectionIndex(other))
		}
	}
	countMatches := func(rows matrix.Rows) (matchCount int) {
		reader := newUnscaledRows(rows, d.Scaling)
		for i := range rows.Len() {
			row := reader.readRow(i)
			if slices.ContainsFunc(indexes, func(x *projectionIndex) bool { return x.containsImputed(row, d.Scaling) }) {
				matchCount++
			}
		}
		return matchCount
	}
	return countMatches(d.Validation.Rows), countMatches(d.Test.Rows)
}

// unscaledRows reads scaled rows in their file's units. A returned row is valid until the next call of readRow.
type unscaledRows struct {
	rows      matrix.Rows
	scaling   Scaling
	scaledRow matrix.Dense
	values    []float64
}

func newUnscaledRows(rows matrix.Rows, s Scaling) *unscaledRows {
	return &unscaledRows{rows: rows, scaling: s, scaledRow: matrix.New(1, rows.Width())}
}

func (r *unscaledRows) readRow(i int) []float64 {
	r.rows.CopyRow(r.scaledRow.Data, i)
	r.values = r.scaling.Undo(r.values[:0], r.scaledRow)
	return r.values
}

// computeTolerance returns a bound on the error that rounding to float32 and scaling add to value in column.
func (s Scaling) computeTolerance(column int, value float64) float64 {
	fromOrigin := math.Abs(value - getOrDefault(s.Origin, column, 0))
	fromCentre := math.Abs(value - getOrDefault(s.Centre, column, 0))
	return relativeTolerance*(fromOrigin+fromCentre) + 1e-15*math.Abs(value)
}

// projectionIndex finds approximately equal rows. It sorts a dataset's training rows by their projection on a random
// direction, so that a query is compared only with the rows whose projection is within tolerance of the query's.
type projectionIndex struct {
	*unscaledRows
	direction   []float64 // positive, so that projecting the tolerances bounds a projection's error
	projections []rowProjection
}

type rowProjection struct {
	value float64
	row   int
}

func newProjectionIndex(d *Dataset) *projectionIndex {
	x := &projectionIndex{unscaledRows: newUnscaledRows(d.Train.Rows, d.Scaling)}
	rng := random.Stream(0, "seen", 0)
	for j := range d.Train.Rows.Width() {
		x.direction = append(x.direction, (1+rng.Float64())/math.Abs(getOrDefault(d.Scaling.Scale, j, 1)))
	}
	for i := range d.Train.Rows.Len() {
		x.projections = append(x.projections, rowProjection{x.project(x.readRow(i)), i})
	}
	slices.SortFunc(x.projections, func(a, b rowProjection) int { return cmp.Compare(a.value, b.value) })
	return x
}

func (x *projectionIndex) project(row []float64) (sum float64) {
	for j, v := range row {
		sum += x.direction[j] * v
	}
	return sum
}

// containsImputed is like contains, but also matches a row whose missing values the two datasets filled in differently.
func (x *projectionIndex) containsImputed(row []float64, rowScaling Scaling) bool {
	preprocessing := rowScaling.Preprocessing
	converted, errorFactor := preprocessing.convertValues(row, x.scaling.Preprocessing)
	if x.contains(converted, rowScaling, errorFactor) {
		return true
	}
	if len(rowScaling.Fill) == 0 || len(x.scaling.Fill) == 0 {
		return false
	}
	converted = slices.Clone(converted)
	for j, v := range row {
		if math.Abs(v-rowScaling.Fill[j]) <= rowScaling.computeTolerance(j, v) {
			converted[j] = x.scaling.Fill[j]
		}
	}
	return x.contains(converted, rowScaling, errorFactor)
}

// contains reports whether a training row equals row within tolerance. row is in file units, and was restored from rowScaling.
// errorFactor multiplies the tolerance.
func (x *projectionIndex) contains(row []float64, rowScaling Scaling, errorFactor float64) bool {
	tolerances := make([]float64, len(row))
	for j, v := range row {
		tolerances[j] = errorFactor * (rowScaling.computeTolerance(j, v) + x.scaling.computeTolerance(j, v))
	}
	projection := x.project(row)
	margin := x.project(tolerances)
	first := sort.Search(len(x.projections), func(i int) bool { return x.projections[i].value >= projection-margin })
	for _, entry := range x.projections[first:] {
		if entry.value > projection+margin {
			break
		}
		candidate := x.readRow(entry.row)
		j := 0 // ends at the first column that differs
		for j < len(row) && math.Abs(candidate[j]-row[j]) <= tolerances[j] {
			j++
		}
		if j == len(row) {
			return true
		}
	}
	return false
}
