package models

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/simclr"
)

func TestLoadEncoder_RestoresSmallSimCLRBackbone(t *testing.T) {
	d := mltest.OpenCPU(t)
	image := matrix.ImageShape{Channels: 3, Height: 10, Width: 12}
	rows := mltest.NewGaussianRows(0, 4, image.Size())
	weights := simclr.NewProblem(rows, image, simclr.Options{Backbone: simclr.SmallBackbone}).InitialWeights
	model := testutil.Must(simclr.FinalizeModel(t.Context(), d, weights, rows, image, 0))

	imported := testutil.Must(LoadEncoder(testutil.Must(model.Marshal())))
	assert.Equal(t, []int{32, 64, 128, 256}, imported.LayerWidths)
	assert.Equal(t, image.Channels, imported.Channels)
	assert.Equal(t, image.Size(), imported.InputWidth)
	expected := testutil.Must(model.Features().Features(t.Context(), d, rows))
	assert.Equal(t, expected, testutil.Must(imported.Network.Features(t.Context(), d, rows)))
}
