package nets

import (
	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.
)

// batchNormEpsilon is the default of torch.nn.BatchNorm2d.
const batchNormEpsilon = 1e-5

// BatchNorm normalizes each channel with batch statistics, as in training mode. It couples rows, so its JVP panics.
// Freeze folds a BatchNorm into the preceding layer, using running_mean and running_var. Training does not update these
// two parameters: measure them with Observe.
type BatchNorm struct {
	Channels int
	// Observe, if set, receives each batch's mean and variance [channels].
	Observe func(mean, variance *Node)
}

// Params implements Layer.
func (b BatchNorm) Params() []Param {
	dims := []int{b.Channels}
	return []Param{
		{Name: "weight", Dims: dims, Center: 1}, {Name: "bias", Dims: dims},
		{Name: "running_mean", Dims: dims}, {Name: "running_var", Dims: dims, Center: 1},
	}
}

// Apply implements Layer.
func (b BatchNorm) Apply(weights []*Node, x *Node) (*Node, JVP) {
	channelMean := func(v *Node) *Node { return ReduceMean(Reshape(v, -1, b.Channels), 0) }
	mean := StopGradient(channelMean(x))
	centered := Sub(x, BroadcastChannels(mean, x))
	variance := StopGradient(channelMean(Mul(centered, centered)))
	if b.Observe != nil {
		b.Observe(mean, variance)
	}
	precision := Inverse(AddScalar(variance, batchNormEpsilon))
	// The gradient through the batch statistics has a closed form, which takes far fewer passes than autodiff's.
	plainCentered := centered
	centered = IdentityWithCustomGradient(centered, func(_, g *Node) *Node {
		projection := Mul(channelMean(Mul(g, plainCentered)), precision)
		return Sub(Sub(g, BroadcastChannels(channelMean(g), x)), Mul(plainCentered, BroadcastChannels(projection, x)))
	})
	gamma, beta := weights[0], weights[1]
	scale := BroadcastChannels(Mul(gamma, Sqrt(precision)), x)
	y := Add(Mul(centered, scale), BroadcastChannels(beta, x))
	return y, func(*Node) *Node { panic("BatchNorm has no JVP; call Freeze first") }
}

// LayerNorm normalizes each row or pixel over its channels, like torch.nn.LayerNorm.
type LayerNorm struct {
	Channels int
	Epsilon  float64
}

// Params implements Layer.
func (l LayerNorm) Params() []Param {
	dims := []int{l.Channels}
	return []Param{{Name: "weight", Dims: dims, Center: 1}, {Name: "bias", Dims: dims}}
}

// Apply implements Layer.
func (l LayerNorm) Apply(weights []*Node, x *Node) (*Node, JVP) {
	mean := func(v *Node) *Node { return ReduceAndKeep(v, ReduceMean, -1) }
	centered := Sub(x, mean(x))
	scale := Rsqrt(AddScalar(mean(Mul(centered, centered)), l.Epsilon))
	normalized := Mul(centered, scale)
	gamma, beta := weights[0], weights[1]
	return Add(Mul(normalized, BroadcastChannels(gamma, x)), BroadcastChannels(beta, x)), func(t *Node) *Node {
		// The JVP removes the tangent's components along the constant vector and along the normalized input.
		u := InsertAxes(normalized, 0)
		t = Sub(Sub(t, mean(t)), Mul(u, mean(Mul(u, t))))
		return Mul(Mul(t, InsertAxes(scale, 0)), BroadcastChannels(gamma, t))
	}
}
