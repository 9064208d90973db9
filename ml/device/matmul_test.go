package device

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/random"
)

// openCPU returns a CPU device, and the same backend without matmulRewriter.
func openCPU(t *testing.T) (rewritten, plain *Device) {
	rewritten, err := Open("cpu", 1)
	require.NoError(t, err)
	t.Cleanup(rewritten.Close)
	return rewritten, &Device{Backend: rewritten.Backend.(*rewritingBackend).Backend}
}

// computeEinsumErrors returns the errors of an einsum expression and its second-order gradients on testedDevice,
// relative to the largest magnitude (at least 1) on referenceDevice.
func computeEinsumErrors(t *testing.T, testedDevice, referenceDevice *Device, equation string, dims [2][]int) (relativeErrors []float64) {
	var inputs []Array
	for i, d := range dims {
		inputs = append(inputs, Array{Dims: d, Data: random.Normal(random.Stream(i, equation, 0), CountElements(d))})
	}
	var results [][]Array
	for _, d := range []*Device{testedDevice, referenceDevice} {
		program, err := d.Compile(nil, func(_, in []*graph.Node) []*graph.Node {
			y := graph.Einsum(equation, in[0], in[1])
			gradient := autodiff.Gradient(graph.ReduceAllMean(graph.Square(y)), in[0])[0]
			y = graph.Add(y, graph.Einsum(equation, gradient, in[1]))
			irregularWeights := graph.Sin(graph.IotaFull(y.Graph(), y.Shape()))
			loss := graph.ReduceAllSum(graph.Mul(y, irregularWeights))
			return append(autodiff.Gradient(loss, in...), y)
		})
		require.NoError(t, err)
		out, err := program.Call(inputs...)
		require.NoError(t, err, "%s on %v", equation, dims)
		results = append(results, out)
		program.Close()
	}
	for i, expected := range results[1] {
		if !slices.Equal(results[0][i].Dims, expected.Dims) {
			t.Fatalf("%s: got shape %v, expected %v", equation, results[0][i].Dims, expected.Dims)
		}
		var maxError, maxMagnitude float64
		for j, w := range expected.Data {
			maxError = max(maxError, math.Abs(float64(results[0][i].Data[j]-w)))
			maxMagnitude = max(maxMagnitude, math.Abs(float64(w)))
		}
		relativeErrors = append(relativeErrors, maxError/max(maxMagnitude, 1))
	}
	return relativeErrors
}

// Each seed draws an einsum equation, in which each letter is an axis.
func TestMatmulRewriter_MatchesPlainBackend(t *testing.T) {
	rewritten, plain := openCPU(t)
	for seed := range 150 {
		rng := random.Stream(seed, "products", 0)
		sizes := map[rune]int{}
		for _, axis := range "abijkpq" {
			sizes[axis] = 1 + rng.IntN(4)
		}
		// One axis gets a size that can select another kernel or the blocked transpose.
		specialAxes, specialSizes := []rune("ijp"), []int{1, minContractingSize + 1, 40, cacheAliasingRows}
		specialAxis := specialAxes[rng.IntN(len(specialAxes))]
		sizes[specialAxis] = specialSizes[rng.IntN(len(specialSizes))]
		chooseOne := func(options ...string) string { return options[rng.IntN(len(options))] }
		batch := chooseOne("", "", "a", "ab")
		contracting := chooseOne("i", "i", "ik")
		left, right := chooseOne("", "j", "j"), chooseOne("p", "pq") // The operands' free axes.
		chooseLayout := func(free string) string {
			return chooseOne(batch+free+contracting, batch+contracting+free, free+batch+contracting)
		}
		a, b := chooseLayout(left), chooseLayout(right)
		var dims [2][]int
		for i, axes := range []string{a, b} {
			for _, axis := range axes {
				dims[i] = append(dims[i], sizes[axis])
			}
		}
		equation := fmt.Sprintf("%s,%s->%s", a, b, chooseOne(batch+left+right, batch+right+left))
		maxError := slices.Max(computeEinsumErrors(t, rewritten, plain, equation, dims))
		assert.True(t, maxError < 1e-5, "%s on %v: got an error of %v", equation, dims, maxError)
	}
}

func TestWithMixedPrecision_RoundsOnlyLargeUnbatchedMatmuls(t *testing.T) {
	rewritten, _ := openCPU(t)
	for name, c := range map[string]struct {
		equation string
		dims     [2][]int
		rounded  bool
	}{
		"large":                  {"ij,jk->ik", [2][]int{{50, 41}, {41, 70}}, true},
		"two free axes":          {"hij,kj->hik", [2][]int{{2, 128, 33}, {minBFloat16Dim, 33}}, true},
		"short contracting axis": {"ij,jk->ik", [2][]int{{50, 2}, {2, 70}}, false},
		"short free axis":        {"ij,jk->ik", [2][]int{{50, 41}, {41, 3}}, false},
		"batched":                {"bij,bjk->bik", [2][]int{{1, 50, 41}, {1, 41, 70}}, false},
	} {
		relativeErrors := computeEinsumErrors(t, rewritten.WithMixedPrecision(), rewritten, c.equation, c.dims)
		if c.rounded { // bfloat16 has 8 significant bits, so the errors are near 2⁻⁸ = 4e-3.
			assert.True(t, slices.Min(relativeErrors) > 1e-4 && slices.Max(relativeErrors) < 2e-2, "%s: got errors %v", name, relativeErrors)
		} else {
			assert.Zero(t, slices.Max(relativeErrors), name)
		}
	}
}
