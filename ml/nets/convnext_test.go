package nets

import (
	"testing"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestConvNeXt_JVPMatchesFiniteDifferences(t *testing.T) {
	// freezeWithRandomWeights perturbs the weights from their initial 1 and 0, which would hide a factor that is missing from the JVP.
	freezeWithRandomWeights := func(layer Layer) Layer {
		params := layer.Params()
		for i := range params {
			params[i].Bound = 0.5
		}
		return Freeze(layer, InitWeights(params, 0))
	}
	t.Run("layer norm", func(t *testing.T) {
		checkJVP(t, freezeWithRandomWeights(LayerNorm{Channels: 3, Epsilon: 0.1}), 2, 4, 5, 3)
	})
	t.Run("layer scale", func(t *testing.T) { checkJVP(t, freezeWithRandomWeights(layerScale(3)), 2, 4, 5, 3) })
	// The backend's erf has float32 precision even in float64, and finite differences amplify its error.
	t.Run("gelu", func(t *testing.T) { checkJVPWithin(t, 1e-5, Activation(gelu), 20, 6) })
	t.Run("network", func(t *testing.T) {
		shape := matrix.ImageShape{Channels: 3, Height: 32, Width: 32}
		network := ConvNeXt{Channels: 4, Blocks: [4]int{1, 1, 2, 1}}.Layers(shape)
		checkJVPWithin(t, 1e-5, freezeWithRandomWeights(network), 2, 32, 32, 3)
	})
}

func TestLayerNormAndGELU_MatchKnownValues(t *testing.T) {
	x := device.Array{Dims: []int{2, 2}, Data: []float32{-1, 1, 2, 0}}
	weights := []device.Array{{Dims: []int{2}, Data: []float32{2, 4}}, {Dims: []int{2}, Data: []float32{0, 1}}}
	// Both rows have variance 1, which epsilon raises to 4.
	mltest.AssertNear(t, "layer norm", applyLayer(t, LayerNorm{Channels: 2, Epsilon: 3}, weights, x), []float32{-1, 3, 1, -1}, 1e-6)
	// Φ(1) = 0.841345 and Φ(2) = 0.977250.
	mltest.AssertNear(t, "gelu", applyLayer(t, Activation(gelu), nil, x), []float32{-0.158655, 0.841345, 1.9545, 0}, 1e-6)
}
