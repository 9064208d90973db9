package nets

import (
	"testing"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
)

func TestResample_InterpolatesLinearRamp(t *testing.T) {
	// Pixel (y, x) is 10y + x, so an output is 10 times the row that it is centered on, plus the column.
	ramp := device.Array{Dims: []int{1, 2, 5, 1}, Data: []float32{0, 1, 2, 3, 4, 10, 11, 12, 13, 14}}
	for _, c := range []struct {
		name          string
		layer         LinearMap
		rows, columns []float32
	}{
		{"bilinear", Bilinear(4), []float32{0, 0.25, 0.75, 1}, []float32{0.125, 1.375, 2.625, 3.875}},
		{"adaptive", AdaptiveMeanPooling(3), []float32{0, 0.5, 1}, []float32{0.5, 2, 3.5}},
	} {
		var expected []float32
		for _, y := range c.rows {
			for _, x := range c.columns {
				expected = append(expected, 10*y+x)
			}
		}
		mltest.AssertNear(t, c.name, applyLayer(t, c.layer, nil, ramp), expected, 1e-6)
		checkJVP(t, c.layer, 2, 2, 5, 3)
	}
}
