package training

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
)

// newTargetProblem minimizes (w − target)² on one row, from w = 0. Adam moves w by about the learning rate in each step.
func newTargetProblem(target float64) *Problem {
	return &Problem{
		InitialWeights: []device.Array{{Dims: []int{1}, Data: []float32{0}}}, Rows: 1, TermCount: 1,
		Batch: func([]int, *rand.Rand) []device.Array { return []device.Array{device.FromScalar(target)} },
		Loss: func(weights, in []*graph.Node) (*graph.Node, []*graph.Node) {
			w := graph.Reshape(weights[0])
			return graph.Square(graph.Sub(w, in[0])), []*graph.Node{w}
		},
	}
}

// trainTowardsTarget takes w up by about 1 in each step until stepCount steps are complete. The validation loss is lowest at
// w = validationTarget.
func trainTowardsTarget(t *testing.T, d *device.Device, validationTarget float64, stepCount int, snapshot []byte) *Trainer {
	problem := newTargetProblem(1e6)
	problem.Validation = newTargetProblem(validationTarget)
	trainer := testutil.Must(New(d, *problem, Schedule{Epochs: stepCount, Batch: 1, LearningRate: 1}, snapshot))
	t.Cleanup(trainer.Close)
	for trainer.Curve().Len() < stepCount {
		testutil.Must(trainer.Step())
	}
	return trainer
}

func openCPU(t *testing.T) *device.Device {
	d := testutil.Must(device.Open("cpu", 1))
	t.Cleanup(d.Close)
	return d
}

func TestSelectWeights_ReturnsLowestValidationLoss(t *testing.T) {
	d := openCPU(t)
	for _, c := range []struct {
		validationTarget                  float64
		stepCount, expectedStep, rowCount int
	}{
		{22, 45, 20, 5}, {22, 40, 20, 4},
		// The last step is a candidate, also between two evaluations and before the first.
		{22, 23, 23, 3}, {22, 3, 3, 1}, {100, 45, 45, 5},
	} {
		selection := testutil.Must(trainTowardsTarget(t, d, c.validationTarget, c.stepCount, nil).SelectWeights())
		require.Equal(t, c.rowCount, selection.Curve.Len(), "%+v", c)
		best := selection.Curve.Row(FindBestEvaluation(selection.Curve))
		assert.EqualValues(t, c.expectedStep, best[ValidationStepColumn], "%+v", c)
		assert.InDelta(t, c.expectedStep, selection.Weights[0].Data[0], 0.01, "%+v", c)
		assert.Equal(t, selection.Weights[0].Data[0], best[ValidationTermsColumn], "%+v", c)
	}
}

func TestSelectWeights_ReturnsLastWeightsWithoutFiniteLoss(t *testing.T) {
	d := openCPU(t)
	snapshot := testutil.Must(trainTowardsTarget(t, d, math.NaN(), 12, nil).Snapshot())
	selection := testutil.Must(trainTowardsTarget(t, d, math.NaN(), 25, snapshot).SelectWeights())
	assert.InDelta(t, 25, selection.Weights[0].Data[0], 0.01)
	assert.Equal(t, -1, FindBestEvaluation(selection.Curve))
}

// A pause at step 22 has the lowest loss of all. The longer run must not keep it, since an uninterrupted run never evaluates there.
func TestSelectWeights_LongerRunEqualsUninterruptedRun(t *testing.T) {
	const stepCount = 45
	d := openCPU(t)
	uninterrupted := trainTowardsTarget(t, d, 22, stepCount, nil)
	expected := testutil.Must(uninterrupted.SelectWeights())
	for pause := 1; pause <= stepCount; pause++ {
		paused := trainTowardsTarget(t, d, 22, pause, nil)
		testutil.Must(paused.SelectWeights())
		resumed := trainTowardsTarget(t, d, 22, stepCount, testutil.Must(paused.Snapshot()))
		assert.Equal(t, expected, testutil.Must(resumed.SelectWeights()), "paused at step %d", pause)
		assert.Equal(t, testutil.Must(uninterrupted.Snapshot()), testutil.Must(resumed.Snapshot()), "paused at step %d", pause)
	}
}

// The graph optimizer, which a GPU uses, replaces the tensors of its state in each step.
func TestValidator_ReadsCurrentWeightsOfGraphOptimizer(t *testing.T) {
	problem := newTargetProblem(1e6)
	o := testutil.Must(newGraphOptimizer(openCPU(t), *problem, newAdamState(problem.InitialWeights), false))
	defer o.Close()
	v := testutil.Must(newValidator(*newTargetProblem(100), 1))
	require.NoError(t, v.compile(o.Program, 1))
	defer v.program.Close()
	for step := range 3 {
		testutil.Must(o.step(computeAdamScalars(1, 0, step), problem.Batch(nil, nil)))
		selection := testutil.Must(v.evaluate(step + 1))
		assert.InDelta(t, step+1, selection.Curve.Row(0)[ValidationTermsColumn], 0.01)
		assert.InDelta(t, step+1, selection.Weights[0].Data[0], 0.01)
	}
}
