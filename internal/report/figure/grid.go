package figure

import "github.com/isosweep/isosweep/ml/matrix"

// grid divides the ranges of two axes into side × side cells, numbered row by row from the bottom left.
type grid struct {
	x, y Axis
	side int
}

// listCentres returns the centres of the cells, as a matrix [side², 2].
func (g grid) listCentres() matrix.Dense {
	centres := matrix.New(g.side*g.side, 2)
	getCentre := func(a Axis, i int) float32 { return float32(a.Min + (float64(i)+0.5)/float64(g.side)*(a.Max-a.Min)) }
	for i := range centres.Len() {
		copy(centres.Row(i), []float32{getCentre(g.x, i%g.side), getCentre(g.y, i/g.side)})
	}
	return centres
}

// findCell returns the index of the cell that contains the point (x, y), or of the nearest cell.
func (g grid) findCell(x, y float32) int {
	findIndex := func(a Axis, v float32) int {
		return min(max(int((float64(v)-a.Min)/(a.Max-a.Min)*float64(g.side)), 0), g.side-1)
	}
	return findIndex(g.y, y)*g.side + findIndex(g.x, x)
}

// prepareForGrid fits the panel's axes to its points except trimFraction of them at each end, so that a few outliers do
// not take up most of a grid. It then keeps only the first maxPoints points.
func (p *Panel) prepareForGrid(trimFraction float64, maxPoints int) {
	fitTrimmedAxis := func(label string, series Floats) Axis {
		values := toFloat64s(series)
		low, high := quantile(values, trimFraction), quantile(values, 1-trimFraction)
		return newCentredAxis(label, (low+high)/2, high-low)
	}
	p.X, p.Y = fitTrimmedAxis(p.X.Label, p.Points.X), fitTrimmedAxis(p.Y.Label, p.Points.Y)
	pointCount := min(len(p.Points.X), maxPoints)
	p.Points = &Points{X: p.Points.X[:pointCount], Y: p.Points.Y[:pointCount]}
}
