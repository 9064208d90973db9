package ingest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/classifier"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/simclr"
)

func TestReadBackbone_DescribesEachKindOfNetwork(t *testing.T) {
	type network interface{ Marshal() ([]byte, error) }
	cpu := Must(device.Open("cpu", 1))
	defer cpu.Close()
	image := matrix.ImageShape{Channels: 3, Height: 8, Width: 8}
	rows := matrix.New(2, image.Size())
	newAutoencoder := func(image matrix.ImageShape) network {
		architecture := autoencoder.Architecture{Input: rows.Cols, Image: image, Widths: []int{5}, Latent: 2, Activation: "tanh"}
		return Must(autoencoder.New(architecture, 0))
	}
	newSimCLR := func(image matrix.ImageShape, widths ...int) network {
		problem := simclr.NewProblem(rows, image, simclr.Options{Widths: widths})
		return Must(simclr.FinalizeModel(t.Context(), cpu, problem.InitialWeights, rows, image, 0))
	}
	// An autoencoder's widths end with its latent size, and a classifier's omit the output layer.
	for name, c := range map[string]struct {
		network
		expected catalog.Backbone
	}{
		"MLP":               {newAutoencoder(matrix.ImageShape{}), catalog.Backbone{Widths: []int{5, 2}}},
		"convolutional":     {newAutoencoder(image), catalog.Backbone{Channels: 3, Widths: []int{5, 2}}},
		"classifier":        {classifier.New(rows.Cols, []int{6, 4}, []int32{0, 1, 2}, 0), catalog.Backbone{Widths: []int{6, 4}}},
		"SimCLR of a table": {newSimCLR(matrix.ImageShape{}, 6, 3), catalog.Backbone{Widths: []int{6, 3}}},
		"SimCLR of images":  {newSimCLR(image), catalog.Backbone{Channels: 3}},
	} {
		modelFile := Must(c.Marshal())
		assert.Equal(t, c.expected, Must(ReadBackbone(modelFile)), name)
	}
}
