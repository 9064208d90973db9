package manifold

import (
	"context"
	"math"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

var methods = []struct {
	name string
	fit  func(context.Context, *device.Device, matrix.Rows, *Graph, Options) (*Model, error)
}{{"isomap", Isomap}, {"le", Laplacian}, {"lle", LLE}}

func makeSwissRoll(n int) datasets.Split {
	return testutil.Must(datasets.Generate("swiss-roll", n, 1, 0)).Train
}

// makeHelix returns n rows in order along two turns of a helix.
func makeHelix(n int) matrix.Dense {
	m := matrix.New(n, 3)
	jitter := random.Uniform(random.Stream(0, "test", 0), n, 0, 0.9)
	for i := range n {
		t := 4 * math.Pi * (float64(i) + float64(jitter[i])) / float64(n)
		copy(m.Row(i), []float32{float32(math.Cos(t)), float32(math.Sin(t)), float32(t / 4)})
	}
	return m
}
