package device

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/random"
)

// The GPU's replacements for atomic sums run here on the CPU, and are compared with the original operations.
func TestDeterministicSumRewriter_MatchesPlainBackend(t *testing.T) {
	plain, err := Open("cpu", 1)
	require.NoError(t, err)
	defer plain.Close()
	rng := random.Stream(0, "sums", 0)
	sum := func(axes ...int) func(*graph.Node) *graph.Node {
		return func(x *graph.Node) *graph.Node { return graph.ReduceSum(x, axes...) }
	}
	// The gradient of a gather with repeated indices is a scatter sum.
	scatter := func(x *graph.Node) *graph.Node {
		picked := graph.Gather(x, graph.Const(x.Graph(), [][]int32{{2}, {0}, {2}, {2}, {4}, {0}}))
		return autodiff.Gradient(graph.ReduceAllSum(graph.Square(picked)), x)[0]
	}
	for name, c := range map[string]struct {
		dims  []int
		scale float64
		build func(*graph.Node) *graph.Node
	}{
		"all": {[]int{100, 784}, 1, sum()},
		// 140,001 rows need two stages of chunks before the final sum, and 512 rows are two full chunks.
		"three stages":      {[]int{140_001}, 1, sum(0)},
		"no padding":        {[]int{512, 3}, 1, sum(0)},
		"two leading axes":  {[]int{1, 30, 41, 5, 2}, 1, sum(1, 2)},
		"a middle axis":     {[]int{2, 600, 3}, 1, sum(1)},
		"both ends":         {[]int{30, 4, 30}, 1, sum(0, 2)},
		"a scatter":         {[]int{5, 7}, 1, scatter},
		"a tiny scatter":    {[]int{5, 7}, 1e-18, scatter},
		"a huge scatter":    {[]int{5, 7}, 1e18, scatter},
		"a scatter of zero": {[]int{5, 7}, 0, scatter},
	} {
		x := Array{Dims: c.dims} // The values are uniform in [-0.25, 0.75)·scale, so that their sum is far from 0.
		for range CountElements(c.dims) {
			x.Data = append(x.Data, float32((rng.Float64()-0.25)*c.scale))
		}
		var results []Array
		for _, d := range []*Device{{Backend: &rewritingBackend{plain.Backend, newDeterministicSumRewriter}}, plain} {
			program, err := d.Compile(nil, func(_, in []*graph.Node) []*graph.Node { return []*graph.Node{c.build(in[0])} })
			require.NoError(t, err, name)
			out, err := program.Call(x)
			require.NoError(t, err, name)
			results = append(results, out[0])
		}
		actual, expected := results[0], results[1]
		assert.True(t, slices.Equal(expected.Dims, actual.Dims), "%s: got shape %v, expected %v", name, actual.Dims, expected.Dims)
		isClose := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-4*math.Abs(float64(b)) }
		assert.True(t, slices.EqualFunc(actual.Data, expected.Data, isClose), "%s: got %v, expected %v", name, actual, expected)
	}
}
