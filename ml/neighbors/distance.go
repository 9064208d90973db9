package neighbors

import (
	"fmt"
	"math"

	"github.com/isosweep/isosweep/ml/matrix"
)

// Distance selects the distance between rows. The zero value means Euclidean.
type Distance string

// The values of Distance, as stored in model files.
const (
	Euclidean Distance = "euclidean"
	Cosine    Distance = "cosine"
)

// MapRows returns a view of rows in which the Euclidean neighbours are the neighbours under d.
//
// For Cosine the view holds the rows scaled to unit length, so the squared distance is 2·(1 − cos). It has one more column, which is
// 1 for a zero row and otherwise 0. A zero row thus has the cosine 0 with every other row, as in scikit-learn.
func (d Distance) MapRows(rows matrix.Rows) (matrix.Rows, error) {
	switch d {
	case "", Euclidean:
		return rows, nil
	case Cosine:
		return newUnitRows(rows), nil
	}
	return nil, fmt.Errorf("distance is %q, and must be %s or %s", d, Euclidean, Cosine)
}

// MapTransformInputs applies MapRows to a model's trainingRows and to the new rows that it embeds.
func (d Distance) MapTransformInputs(trainingRows, rows matrix.Rows) (_, _ matrix.Rows, err error) {
	trainingRows, err = d.MapRows(trainingRows)
	if err != nil {
		return nil, nil, err
	}
	rows, err = d.MapRows(rows)
	return trainingRows, rows, err
}

// WarnOfZeroRows returns a warning if mappedRows, a result of MapRows, has rows without a direction.
func WarnOfZeroRows(mappedRows matrix.Rows) []string {
	view, _ := mappedRows.(unitRows)
	if view.zeroCount == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of %d rows are 0 in every column, so they have cosine distance 1 to all others and arbitrary neighbours",
		view.zeroCount, view.Len())}
}

type unitRows struct {
	matrix.Rows
	// inverseNorms is 0 for a zero row.
	inverseNorms []float64
	zeroCount    int
}

func newUnitRows(rows matrix.Rows) unitRows {
	view := unitRows{Rows: rows, inverseNorms: make([]float64, rows.Len())}
	row, origin := make([]float32, rows.Width()), make([]float32, rows.Width())
	for i := range view.inverseNorms {
		rows.CopyRow(row, i)
		if squaredNorm := matrix.SquaredDistance(row, origin); squaredNorm == 0 {
			view.zeroCount++
		} else {
			view.inverseNorms[i] = 1 / math.Sqrt(squaredNorm)
		}
	}
	return view
}

func (u unitRows) Width() int { return u.Rows.Width() + 1 }

func (u unitRows) CopyRow(dst []float32, i int) {
	width, inverseNorm := u.Rows.Width(), u.inverseNorms[i]
	u.Rows.CopyRow(dst, i)
	for j, value := range dst[:width] {
		dst[j] = float32(float64(value) * inverseNorm)
	}
	dst[width] = 0
	if inverseNorm == 0 {
		dst[width] = 1
	}
}
