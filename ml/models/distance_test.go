package models

import (
	"context"
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
)

// cosineEnvironment provides the parameters and the graph of a fit with the cosine distance.
type cosineEnvironment struct {
	FitEnvironment
	graph *manifold.Graph
}

func (cosineEnvironment) DecodeParams(params any) error {
	return json.Unmarshal([]byte(`{"distance": "cosine", "neighbors": 8, "perplexity": 5}`), params)
}

func (e cosineEnvironment) ReadModel(context.Context, string) ([]byte, error) {
	return e.graph.Marshal()
}

func fitWithCosine(t *testing.T, name string, rows matrix.Dense) (*Model, []string) {
	d := mltest.OpenCPU(t)
	graph := testutil.Must(manifold.NewGraphWithDistance(t.Context(), d, rows, 8, 0, neighbors.Cosine))
	result := testutil.Must(Fit(t.Context(), name, &FitRequest{
		FitEnvironment: cosineEnvironment{graph: graph}, Device: d, Data: &datasets.Dataset{Train: datasets.Split{Rows: rows}}, Latent: 2,
	}))
	return testutil.Must(Load(name, result.File)), result.Warnings
}

// newRowsWithZeroRow returns Gaussian rows, of which the first is 0, and a copy with each row multiplied exactly by a power of 2.
func newRowsWithZeroRow(seed, rowCount int) (rows, rescaled matrix.Dense) {
	rows = mltest.NewGaussianRows(seed, rowCount, 5)
	clear(rows.Row(0))
	rescaled = matrix.Clone(rows)
	for i := range rescaled.Data {
		rescaled.Data[i] *= float32(math.Ldexp(1, i/rows.Cols%9-4))
	}
	return rows, rescaled
}

func TestCosineDistance_IgnoresLengthsOfRows(t *testing.T) {
	rows, rescaledRows := newRowsWithZeroRow(0, 80)
	newRows, rescaledNewRows := newRowsWithZeroRow(1, 10)
	for _, name := range []string{"umap", "tsne", "isomap", "le", "lle"} {
		model, warnings := fitWithCosine(t, name, rows)
		rescaledModel, _ := fitWithCosine(t, name, rescaledRows)
		assert.Equal(t, model.Embedding, rescaledModel.Embedding, name)
		assert.Contains(t, warnings[0], "1 of 80 rows are 0 in every column", name)
		embeddings := testutil.Must(model.Encode(t.Context(), mltest.OpenCPU(t), rows, newRows))
		assert.Equal(t, embeddings, testutil.Must(model.Encode(t.Context(), mltest.OpenCPU(t), rows, rescaledNewRows)), name)
		assert.Equal(t, model.Embedding.Row(0), embeddings.Row(0), "%s embeds a new zero row as the training one", name)
	}
}

func TestCosineDistance_LeavesLinearModelsOnOriginalColumns(t *testing.T) {
	rows, _ := newRowsWithZeroRow(0, 80)
	for _, name := range []string{"lpp", "npe"} {
		model, _ := fitWithCosine(t, name, rows)
		assert.Equal(t, rows.Cols, model.Width, name)
	}
}
