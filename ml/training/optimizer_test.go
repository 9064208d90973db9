package training

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/random"
)

const regressionRowCount = 70

// newRegressionProblem fits tanh(x·W ⊙ v) to 0, where v is a vector and x is uniform in [0, scale()).
func newRegressionProblem(in, out int, scale func() float64) Problem {
	return Problem{
		InitialWeights: []device.Array{
			{Dims: []int{in, out}, Data: random.Normal(random.Stream(0, "weights", 0), in*out)},
			{Dims: []int{out}, Data: slices.Repeat([]float32{1}, out)},
		},
		Rows: regressionRowCount, TermCount: 1,
		Batch: func(rows []int, rng *rand.Rand) []device.Array {
			return []device.Array{{Dims: []int{len(rows), in}, Data: random.Uniform(rng, len(rows)*in, 0, scale())}}
		},
		Loss: func(weights, batch []*graph.Node) (*graph.Node, []*graph.Node) {
			loss := graph.ReduceAllMean(graph.Square(graph.Tanh(graph.Mul(graph.MatMul(batch[0], weights[0]), graph.InsertAxes(weights[1], 0)))))
			return loss, []*graph.Node{loss}
		},
	}
}

func TestOptimizers_AreBitIdentical(t *testing.T) {
	if !hasAdamInPlace {
		t.Skip("this build has no SIMD")
	}
	d := testutil.Must(device.Open("cpu", 1))
	defer d.Close()
	// The weight counts include some that fill whole SIMD vectors, and some that leave a remainder.
	for i, size := range slices.Repeat([][2]int{{1, 1}, {3, 7}, {16, 4}, {201, 133}}, 2) {
		weightDecay := 0.7 * float64(i/4) // Each size runs without and with weight decay.
		p := newRegressionProblem(size[0], size[1], func() float64 { return 0.1 })
		var states [][]device.Array
		inGraph := testutil.Must(newGraphOptimizer(d, p, newAdamState(p.InitialWeights), weightDecay > 0))
		inPlace := testutil.Must(newInPlaceOptimizer(d, p, newAdamState(p.InitialWeights)))
		for _, o := range []optimizer{inGraph, inPlace} {
			for step := range 5 {
				scalars := computeAdamScalars(0.01, weightDecay, step)
				testutil.Must(o.step(scalars, p.Batch(make([]int, regressionRowCount), random.Stream(0, "step", step))))
			}
			states = append(states, testutil.Must(o.DownloadState()))
			o.Close()
		}
		for i, expected := range states[0] {
			name := fmt.Sprint(size, " ", weightDecay, " ", formatStateName(i, len(states[0])))
			assert.Equal(t, expected.Data, states[1][i].Data, name)
			assert.NotEqual(t, newAdamState(p.InitialWeights)[i].Data, expected.Data, "%s was not updated", name)
		}
	}
}

// After the first step the inputs are 0, so the first moments decay by β₁ = 0.9 in each step. Within 1,000 steps they become
// denormal. Without flushing, rounding would then keep them at a few multiples of the smallest denormal.
func TestStep_FlushesDenormalMoments(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only x86 processors flush denormals")
	}
	d := testutil.Must(device.Open("cpu", 1))
	defer d.Close()
	scale := 1.0
	trainer := testutil.Must(New(d, newRegressionProblem(3, 7, func() float64 { return scale }),
		Schedule{Epochs: 1000, Batch: regressionRowCount, LearningRate: 1e-3}, nil))
	defer trainer.Close()
	for range 1000 {
		testutil.Must(trainer.Step())
		scale = 0
	}
	firstMoments := testutil.Must(trainer.downloadState())[2].Data
	assert.Equal(t, make([]float32, len(firstMoments)), firstMoments)
	denormal := math.Float32frombits(uint32(4 + scale)) // scale is 0, and prevents constant folding.
	assert.False(t, denormal/2 == 0, "denormals are still flushed after training")
}

func TestNew_RejectsSnapshotWithTransposedShape(t *testing.T) {
	d := testutil.Must(device.Open("cpu", 1))
	one := func() float64 { return 1 }
	schedule := Schedule{Epochs: 1, Batch: regressionRowCount}
	defer d.Close()
	trainer := testutil.Must(New(d, newRegressionProblem(3, 7, one), schedule, nil))
	defer trainer.Close()
	_, err := New(d, newRegressionProblem(7, 3, one), schedule, testutil.Must(trainer.Snapshot()))
	assert.ErrorContains(t, err, "has shape [3 7], expected [7 3]")
}
