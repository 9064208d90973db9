package training_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/training"
)

// The problem and the schedule repeat write_adamw_reference in scripts/references.py.
func TestWeightDecay_MatchesPyTorchAdamW(t *testing.T) {
	reference := mltest.LoadReference[struct {
		Rows           []float32
		Initial, Final [2][]float32
	}](t)
	problem := training.Problem{
		InitialWeights: []device.Array{{Dims: []int{6, 3}, Data: reference.Initial[0]}, {Dims: []int{3}, Data: reference.Initial[1]}},
		Rows:           20, TermCount: 1,
		Batch: func([]int, *rand.Rand) []device.Array {
			return []device.Array{{Dims: []int{20, 6}, Data: reference.Rows}}
		},
		Loss: func(weights, in []*graph.Node) (*graph.Node, []*graph.Node) {
			loss := graph.ReduceAllMean(graph.Square(graph.Tanh(graph.Add(graph.MatMul(in[0], weights[0]), graph.InsertAxes(weights[1], 0)))))
			return loss, []*graph.Node{loss}
		},
	}
	schedule := training.Schedule{Epochs: 30, Batch: 20, LearningRate: 0.02, WeightDecay: 2, Cosine: true}
	weights := testutil.Must(mltest.Train(t, mltest.OpenCPU(t), problem, schedule, nil, mltest.AllSteps).Weights())
	mltest.AssertNear(t, "matrix", weights[0].Data, reference.Final[0], 1e-5)
	mltest.AssertNear(t, "bias", weights[1].Data, reference.Final[1], 1e-5)
}
