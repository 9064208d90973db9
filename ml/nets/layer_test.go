package nets

import (
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/random"
)

// checkJVP compares layer's JVP with central differences in float64, on inputs of shape dims.
func checkJVP(t *testing.T, layer Layer, dims ...int) {
	checkJVPWithin(t, 1e-7, layer, dims...)
}

func checkJVPWithin(t *testing.T, tolerance float64, layer Layer, dims ...int) {
	const tangentCount, h = 2, 1e-6
	size := device.CountElements(dims)
	rng := random.Stream(0, "tangents", 0)
	args := []any{
		tensors.FromFlatDataAndDimensions(mltest.ToFloat64(random.Normal(rng, size)), dims...),
		tensors.FromFlatDataAndDimensions(mltest.ToFloat64(random.Normal(rng, tangentCount*size)), append([]int{tangentCount}, dims...)...),
	}
	for _, w := range InitWeights(layer.Params(), 0) {
		args = append(args, tensors.FromFlatDataAndDimensions(mltest.ToFloat64(w.Data), w.Dims...))
	}
	out := testutil.Must(graph.CallOnceN(mltest.OpenCPU(t).Backend, func(in []*graph.Node) []*graph.Node {
		x, directions, weights := in[0], in[1], in[2:]
		differences := make([]*graph.Node, tangentCount)
		for i := range differences {
			step := graph.MulScalar(graph.Reshape(graph.Slice(directions, graph.AxisElem(i)), dims...), h)
			above, _ := layer.Apply(weights, graph.Add(x, step))
			below, _ := layer.Apply(weights, graph.Sub(x, step))
			differences[i] = graph.DivScalar(graph.Sub(above, below), 2*h)
		}
		_, jvp := layer.Apply(weights, x)
		return []*graph.Node{jvp(directions), graph.Stack(differences, 0)}
	}, args...))
	mltest.AssertNear(t, "tangents", tensors.MustCopyFlatData[float64](out[0]), tensors.MustCopyFlatData[float64](out[1]), tolerance)
}

func TestDenseLayers_JVPMatchesFiniteDifferences(t *testing.T) {
	layers := map[string]Layer{"linear": Linear{In: 6, Out: 3}, "mlp": MLP([]int{6, 9, 7, 2}, silu)}
	for _, name := range []string{"relu", "silu", "elu", "tanh", "sigmoid"} {
		layers[name] = testutil.Must(ParseActivation(name))
	}
	for name, layer := range layers {
		t.Run(name, func(t *testing.T) { checkJVP(t, layer, 5, 6) })
	}
}
