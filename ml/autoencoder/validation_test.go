package autoencoder

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/training"
)

// evaluateOnValidationRows returns the validation loss of the model's current weights, and its data term and F.
func evaluateOnValidationRows(t *testing.T, model *Model, rows matrix.Dense, objective Objective) (loss, dataTerm, distortion float32) {
	problem := model.Problem(rows, objective)
	problem.Validation = model.ValidationProblem(rows, objective)
	trainer := mltest.Train(t, mltest.OpenCPU(t), problem, training.Schedule{Epochs: 1, Batch: rows.Len()}, nil, mltest.AllSteps)
	evaluation := testutil.Must(trainer.SelectWeights()).Curve.Row(0)
	return evaluation[training.ValidationLossColumn], evaluation[training.ValidationTermsColumn], evaluation[training.ValidationTermsColumn+1]
}

func TestValidationProblem_IncludesRegularizerAndGuide(t *testing.T) {
	model, rows := newSmallModel(6, 8), newUniformRows(30, 6)
	guide := NewGuide(mltest.NewGaussianRows(1, 50, 2), 0.3).WithEmbeddings(mltest.NewGaussianRows(2, 30, 2))
	loss, dataTerm, distortion := evaluateOnValidationRows(t, model, rows, Objective{Alpha: 2, Metric: metrics.Euclidean{}, Guide: guide})
	embeddings := testutil.Must(model.Encoder().Features(t.Context(), mltest.OpenCPU(t), rows))
	guideTerm := 0.3 * matrix.SquaredDistance(embeddings.Data, guide.targets.Data) / float64(len(embeddings.Data))
	assert.GreaterOrEqual(t, distortion, float32(0.5))
	assert.InEpsilon(t, float64(dataTerm+2*distortion)+guideTerm, loss, 1e-5)
}

func TestValidationProblem_UsesOptimalScaleOfVAE(t *testing.T) {
	model := testutil.Must(New(Architecture{Input: 6, Widths: []int{8}, Latent: 2, Activation: "silu", Variational: true}, 0))
	var losses, dataTerms []float32
	for logScale := float32(-1.5); logScale < 0.5; logScale += 0.1 {
		model.Weights[len(model.Weights)-1].Data[0] = logScale
		loss, dataTerm, _ := evaluateOnValidationRows(t, model, newUniformRows(30, 6), Objective{})
		losses = append(losses, loss)
		dataTerms = append(dataTerms, dataTerm)
	}
	assert.InDelta(t, slices.Min(losses), slices.Max(losses), 1e-4, "the loss depends on the learned scale")
	assert.InDelta(t, slices.Min(dataTerms), losses[0], 0.02)
}

func TestGuideWithEmbeddings_UsesMeanAndScaleOfTrainingRows(t *testing.T) {
	guide := NewGuide(matrix.Dense{Cols: 2, Data: []float32{9, -7, 11, 7}}, 1) // The mean is (10, 0), and the scale 5.
	assert.Equal(t, []float32{2, -1}, guide.WithEmbeddings(matrix.Dense{Cols: 2, Data: []float32{20, -5}}).targets.Data)
}
