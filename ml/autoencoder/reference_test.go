package autoencoder

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/training"
)

func TestTraining_MatchesPyTorch(t *testing.T) {
	expected := mltest.LoadReference[struct {
		Rows, Losses, Codes []float32
		Initial             map[string][]float32
		MSE, Distortion     float64
	}](t)
	d := mltest.OpenCPU(t)
	rows := matrix.Dense{Cols: 6, Data: expected.Rows}
	model := testutil.Must(New(Architecture{Input: 6, Widths: []int{8}, Latent: 2, Activation: "silu", Output: "sigmoid"}, 0))
	for i, p := range model.network.params() {
		model.Weights[i] = p.FromTorch(expected.Initial[p.Name])
	}
	// The architecture and the schedule repeat write_autoencoder_reference in scripts/references.py.
	schedule := training.Schedule{Epochs: 30, Batch: 20, LearningRate: 0.02, Cosine: true}
	trainer := mltest.Train(t, d, model.Problem(rows, Objective{}), schedule, nil, mltest.AllSteps)
	model.Weights = testutil.Must(trainer.Weights())

	losses := make([]float32, trainer.Curve().Len())
	for i := range losses {
		losses[i] = trainer.Curve().Row(i)[0]
	}
	mltest.AssertNear(t, "losses", losses, expected.Losses, 1e-5)
	model = testutil.Must(Unmarshal(testutil.Must(model.Marshal())))
	embeddings := testutil.Must(model.Encoder().Features(t.Context(), d, rows))
	mltest.AssertNear(t, "embeddings", embeddings.Data, expected.Codes, 1e-4)
	decoded := testutil.Must(model.Decoder().Features(t.Context(), d, embeddings))
	mse := matrix.SquaredDistance(decoded.Data, rows.Data) / float64(len(rows.Data))
	assert.InEpsilon(t, expected.MSE, mse, 1e-5)
	stats := testutil.Must(metrics.Measure(t.Context(), d, model.Decoder(), metrics.Euclidean{}, embeddings))
	mltest.AssertNear(t, "distortion", []float64{stats.Distortion()}, []float64{expected.Distortion}, 1e-4)
}
