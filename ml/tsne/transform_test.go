package tsne

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestTransform_MatchesOpenTSNE(t *testing.T) {
	expected := mltest.LoadReference[reference](t).Transform
	trainingRows := matrix.Dense{Cols: expected.Width, Data: expected.TrainingRows}
	newRows := matrix.Dense{Cols: expected.Width, Data: expected.NewRows}
	model := Model{
		Embedding: matrix.Dense{Cols: 2, Data: expected.TrainingEmbeddings},
		Options:   Options{Dimensions: 2, Perplexity: expected.Perplexity},
		Digest:    testutil.Must(distinct.New(t.Context(), trainingRows)).Digest(),
	}
	actual := testutil.Must(model.Transform(t.Context(), mltest.OpenCPU(t), trainingRows, newRows))
	mltest.AssertNear(t, "embeddings", actual.Data, expected.NewEmbeddings, 1e-3)
}

func TestTransform_EmbedsEachRowIndependently(t *testing.T) {
	d := mltest.OpenCPU(t)
	trainingRows := mltest.NewGaussianRows(1, 200, 12)
	newRows := mltest.NewGaussianRows(2, 20, 12)
	for dimensions := 1; dimensions <= MaxDimensions; dimensions++ {
		model := testutil.Must(Fit(t.Context(), d, trainingRows, Options{Dimensions: dimensions, Perplexity: 10}))
		batch := testutil.Must(model.Transform(t.Context(), d, trainingRows, newRows))
		for i := range newRows.Len() {
			single := testutil.Must(model.Transform(t.Context(), d, trainingRows, newRows.Slice(i, i+1)))
			assert.Equal(t, batch.Row(i), single.Data, "%d dimensions, row %d", dimensions, i)
		}
	}
}

func TestTransform_GivesTrainingRowsTheirFittedEmbeddings(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, 100, 12)
	model := testutil.Must(Fit(t.Context(), d, rows, defaultOptions))
	assert.Equal(t, model.Embedding, testutil.Must(model.Transform(t.Context(), d, rows, rows)))
}

func TestTransform_RejectsMismatchedRows(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, 30, 3)
	model := testutil.Must(Fit(t.Context(), d, rows, defaultOptions))

	_, err := model.Transform(t.Context(), d, rows, matrix.New(1, 4))
	assert.ErrorContains(t, err, "4 columns")
	_, err = model.Transform(t.Context(), d, mltest.ReverseRows(rows), rows)
	assert.ErrorContains(t, err, "from the model's training rows")
}

func TestTransform_StopsWhenCancelled(t *testing.T) {
	d := mltest.OpenCPU(t)
	trainingRows := mltest.NewGaussianRows(1, 20, 3)
	newRows := mltest.NewGaussianRows(2, 10, 3)
	model := testutil.Must(Fit(t.Context(), d, trainingRows, defaultOptions))
	assertStopsWhenCancelled(t, 1, func(ctx context.Context) error {
		_, err := model.Transform(ctx, d, trainingRows, newRows)
		return err
	})
}
