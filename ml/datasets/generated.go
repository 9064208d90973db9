package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// The chart of the S-curve is the square [0, 10]² without the square hole (holeFrom, holeTo)².
const holeFrom, holeTo = 3.5, 6.5

// generatedRow is a point with either chart coordinates or a label. The other slice is empty.
type generatedRow struct {
	point, chart []float64
	label        []int32
}

// Generate draws the training and test rows of "s-curve", "swiss-roll" or "two-moons".
func Generate(name string, trainRows, testRows, seed int) (*Dataset, error) {
	generators := map[string]func(*rand.Rand) generatedRow{"s-curve": drawSCurve, "swiss-roll": drawSwissRoll, "two-moons": drawTwoMoons}
	draw := generators[name]
	if draw == nil {
		return nil, fmt.Errorf("unknown generated dataset %q; choose s-curve, swiss-roll or two-moons", name)
	}
	var splits [2]Split
	for i, rowCount := range []int{trainRows, testRows} {
		var points matrix.Dense
		s := &splits[i]
		rng := random.Stream(seed, name, i)
		for range rowCount {
			row := draw(rng)
			points.Cols = len(row.point)
			points.Data = AppendRelativeToOrigin(points.Data, row.point, Scaling{})
			s.Chart.Data = AppendRelativeToOrigin(s.Chart.Data, row.chart, Scaling{})
			s.Labels = append(s.Labels, row.label...)
		}
		s.Rows = points
	}
	return newDataset(splits[0], splits[1], matrix.ImageShape{}), nil
}

// drawSCurve draws a point on the S-curve of the paper's appendix A: the chart, bent into two three-quarter circles in
// (x₁, x₂). The height is x₃.
func drawSCurve(rng *rand.Rand) generatedRow {
	const radius = 10 / (3 * math.Pi)
	for {
		along, height := 10*rng.Float64(), 10*rng.Float64()
		if min(along, height) > holeFrom && max(along, height) < holeTo {
			continue
		}
		angle := (along - 5) / radius
		return generatedRow{
			point: []float64{radius * math.Sin(angle), math.Copysign(radius, angle) * (math.Cos(angle) - 1), height},
			chart: []float64{along, height},
		}
	}
}

// drawSwissRoll draws a point on a spiral with an angle from 1.5π to 4.5π, and a height x₃ from 0 to 21.
func drawSwissRoll(rng *rand.Rand) generatedRow {
	angle := 1.5 * math.Pi * (1 + 2*rng.Float64())
	height := 21 * rng.Float64()
	arcLength := func(t float64) float64 { return (t*math.Hypot(1, t) + math.Asinh(t)) / 2 }
	return generatedRow{
		point: []float64{angle * math.Cos(angle), angle * math.Sin(angle), height},
		chart: []float64{arcLength(angle) - arcLength(1.5*math.Pi), height},
	}
}

// drawTwoMoons draws a point from two interlocking half circles of radius 1, with Gaussian noise of deviation 0.1.
func drawTwoMoons(rng *rand.Rand) generatedRow {
	moon := rng.Int32N(2)
	y, x := math.Sincos(math.Pi * rng.Float64())
	if moon == 1 {
		x, y = 1-x, 0.5-y
	}
	return generatedRow{point: []float64{x + 0.1*rng.NormFloat64(), y + 0.1*rng.NormFloat64()}, label: []int32{moon}}
}
