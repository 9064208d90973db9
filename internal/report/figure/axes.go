package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
)

// axisMargin is the padding at each end of an axis, as a fraction of the data's range.
const axisMargin = 0.04

// The extremes of fitAxis's logRatio: no values exceed linearOnly, and any distinct positive values exceed alwaysLog.
const linearOnly, alwaysLog = math.MaxFloat64, 1

func nan() float32 { return float32(math.NaN()) }

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// findFiniteRange returns the minimum and maximum of the finite values, or 0, 0 if there are none.
func findFiniteRange(series ...Floats) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, values := range series {
		for _, v := range values {
			if v := float64(v); isFinite(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	if low > high {
		return 0, 0
	}
	return low, high
}

// quantile returns the nearest-rank quantile of the finite values for a fraction in [0, 1], or 0 if there are none.
func quantile(values []float64, fraction float64) float64 {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !isFinite(v) })
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(fraction*float64(len(values)-1)+0.5)]
}

// fitAxis returns an axis that covers all series. It is logarithmic if the values are positive and max/min > logRatio.
func fitAxis(label string, logRatio float64, series ...Floats) Axis {
	low, high := findFiniteRange(series...)
	if low > 0 && high > logRatio*low {
		padding := math.Pow(high/low, axisMargin)
		return Axis{Label: label, Min: low / padding, Max: high * padding, IsLog: true}
	}
	return newCentredAxis(label, (low+high)/2, high-low)
}

// newCentredAxis returns an axis of the given length plus margins. A length that is negligible or 0 is increased.
func newCentredAxis(label string, middle, length float64) Axis {
	length = cmp.Or(max(length, 1e-5*math.Abs(middle)), 1)
	return Axis{Label: label, Min: middle - (0.5+axisMargin)*length, Max: middle + (0.5+axisMargin)*length}
}

// newCategoryAxis returns an axis with a unit-wide cell for each label, centred at 0, 1, 2 and so on.
func newCategoryAxis(label string, labels []string) Axis {
	a := Axis{Label: label, Min: -0.5, Max: float64(len(labels)) - 0.5}
	for i, text := range labels {
		a.Ticks = append(a.Ticks, Tick{float64(i), text})
	}
	return a
}

func copyColumn(m matrix.Dense, j int) Floats {
	values := make(Floats, m.Len())
	for i := range values {
		values[i] = m.Row(i)[j]
	}
	return values
}

func toFloat64s(series Floats) []float64 {
	values := make([]float64, len(series))
	for i, v := range series {
		values[i] = float64(v)
	}
	return values
}

// setScatter sets the panel's points to a matrix [n, 2] or [n, 3], on axes of equal length. labels has an entry for each column.
func (p *Panel) setScatter(points matrix.Dense, labels ...string) {
	p.Points = &Points{X: copyColumn(points, 0), Y: copyColumn(points, 1)}
	p.X.Label, p.Y.Label = labels[0], labels[1]
	if points.Cols == 3 {
		p.Points.Z = copyColumn(points, 2)
		p.Z = &Axis{Label: labels[2]}
	}
	p.fitEqualAxes()
}

// fitEqualAxes gives all of the panel's axes one length, which covers its points and lines.
func (p *Panel) fitEqualAxes() {
	p.EqualScales = true
	axes := []*Axis{&p.X, &p.Y}
	series := [][]Floats{{p.Points.X}, {p.Points.Y}}
	if p.Z != nil {
		axes = append(axes, p.Z)
		series = append(series, []Floats{p.Points.Z})
	}
	for _, line := range p.Lines {
		series[0], series[1] = append(series[0], line.X), append(series[1], line.Y)
	}
	var middles []float64
	var length float64
	for _, values := range series {
		low, high := findFiniteRange(values...)
		middles = append(middles, (low+high)/2)
		length = max(length, high-low)
	}
	for j, axis := range axes {
		*axis = newCentredAxis(axis.Label, middles[j], length)
	}
}

// fitAxesToLines sets axes that cover the panel's lines and their bands. See fitAxis for the ratios.
func (p *Panel) fitAxesToLines(xLabel string, xLogRatio float64, yLabel string, yLogRatio float64) {
	var xs, ys []Floats
	for _, line := range p.Lines {
		xs = append(xs, line.X)
		ys = append(ys, line.Y, line.Low, line.High)
	}
	p.X = fitAxis(xLabel, xLogRatio, xs...)
	p.Y = fitAxis(yLabel, yLogRatio, ys...)
}
