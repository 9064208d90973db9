package autoencoder

import (
	"math"

	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

	"github.com/isosweep/isosweep/ml/metrics"
)

// Objective is the loss of the IRAE paper's equation 3, with the error averaged over columns: mse + Alpha·F, plus the terms
// of Guide and FeatureLoss if they are set. For a variational model the data term is the negative ELBO of a row, so the
// weights are on another scale.
type Objective struct {
	// Alpha is 0 for a plain autoencoder, which ignores Metric, Hutchinson and RegularizerBatch.
	Alpha  float64
	Metric metrics.Metric
	// Hutchinson estimates F from one random probe for each embedding, instead of one JVP for each latent dimension.
	Hutchinson bool
	// RegularizerBatch, if not 0, is the number of leading rows of each batch on which F is estimated.
	RegularizerBatch int
	Guide            *Guide
	FeatureLoss      *FeatureLoss
	// usesOptimalScale makes the loss of a variational model, but not its data term, use the decoder's standard deviation
	// that is optimal for the batch.
	usesOptimalScale bool
}

// batch holds one optimizer step's rows x [n, d] and its random numbers: mixing weights [n, 1], and probes and a VAE's
// noise [n, m]. It holds the rows' targets for Guide and FeatureLoss if the objective has those.
type batch struct{ x, mix, probes, noise, guideTargets, featureTargets *Node }

// buildLoss returns the objective, and two of its terms: the data term and F.
func (o Objective) buildLoss(n network, weights []*Node, b batch) (loss, dataTerm, distortion *Node) {
	z, mean, buildDataTerm := n.encode(weights, b)
	var decoded *Node
	if o.Alpha == 0 {
		decoded, _ = n.decode(weights, z)
		dataTerm = buildDataTerm(decoded)
		loss, distortion = dataTerm, ZerosLike(dataTerm)
	} else {
		decoded, distortion = o.decodeWithDistortion(n, weights, b, z)
		dataTerm = buildDataTerm(decoded)
		loss = Add(dataTerm, MulScalar(distortion, o.Alpha))
	}
	if o.usesOptimalScale && n.variational {
		loss = Sub(loss, buildScalePenalty(weights, decoded, b.x))
	}
	if o.Guide != nil {
		loss = Add(loss, o.Guide.buildLoss(mean, b.guideTargets))
	}
	if o.FeatureLoss != nil {
		loss = Add(loss, o.FeatureLoss.buildLoss(decoded, b.featureTargets))
	}
	return loss, dataTerm, distortion
}

// decodeWithDistortion returns the reconstructions from the batch's embeddings z, and F at mixtures of those embeddings.
func (o Objective) decodeWithDistortion(n network, weights []*Node, b batch, z *Node) (decoded, distortion *Node) {
	rowCount := z.Shape().Dim(0)
	// The batch is shuffled, so mixing each embedding with the preceding one pairs it with a random row.
	mixed, probes := Add(Mul(b.mix, z), Mul(OneMinus(b.mix), rollRows(z))), b.probes
	if o.RegularizerBatch > 0 && o.RegularizerBatch < rowCount {
		mixed = Slice(mixed, AxisRangeFromStart(o.RegularizerBatch))
		probes = Slice(probes, AxisRangeFromStart(o.RegularizerBatch))
	}
	// Concatenating z and mixed takes one matmul in each layer instead of two. jacobian then applies to the last rows.
	combined, jacobian := n.decode(weights, Concatenate([]*Node{z, mixed}, 0))
	decoded = Slice(combined, AxisRangeFromStart(rowCount))
	pullback := metrics.NewPullback(o.Metric, mixed, Slice(combined, AxisRangeToEnd(rowCount)), jacobian)
	if o.Hutchinson {
		return decoded, pullback.EstimateHutchinson(probes)
	}
	return decoded, pullback.ComputeExact()
}

// encode returns the batch's embeddings, sampled if the model is variational, their posterior means, and a function that
// computes the data term from their reconstructions.
func (n network) encode(weights []*Node, b batch) (z, mean *Node, buildDataTerm func(decoded *Node) *Node) {
	squaredError := func(decoded *Node) *Node { return ReduceAllMean(Square(Sub(decoded, b.x))) }
	z, _ = n.encoder.Apply(weights, b.x)
	if !n.variational {
		return z, z, squaredError
	}
	halves := Split(z, 1, 2)
	mean, logVariance := halves[0], halves[1]
	logScale := Reshape(weights[len(weights)-1])
	// The KL divergence from the standard normal is ½ Σ (μ² + σ² - 1 - log σ²).
	divergenceTerms := Sub(Add(Square(mean), Exp(logVariance)), OnePlus(logVariance))
	divergence := MulScalar(ReduceAllMean(ReduceSum(divergenceTerms, 1)), 0.5)
	deviation := Exp(MulScalar(logVariance, 0.5))
	return Add(mean, Mul(deviation, b.noise)), mean, func(decoded *Node) *Node {
		scaledError := Mul(MulScalar(squaredError(decoded), 0.5), Exp(MulScalar(logScale, -2)))
		columnNLL := AddScalar(Add(scaledError, logScale), math.Log(2*math.Pi)/2)
		return Add(MulScalar(columnNLL, b.x.Shape().Dim(1)), divergence)
	}
}

// buildScalePenalty returns the amount by which a row's negative ELBO exceeds its minimum over the decoder's standard deviation
// σ, which is at σ² = mse. For d columns and r = mse/σ², that is d/2 · (r − 1 − log r).
func buildScalePenalty(weights []*Node, decoded, x *Node) *Node {
	const minRatio = 1e-30 // It keeps the logarithm finite for an exact reconstruction.
	logScale := Reshape(weights[len(weights)-1])
	ratio := MaxScalar(Mul(ReduceAllMean(Square(Sub(decoded, x))), Exp(MulScalar(logScale, -2))), minRatio)
	return MulScalar(Sub(ratio, OnePlus(Log(ratio))), float64(x.Shape().Dim(1))/2)
}

// rollRows moves each row down by one, and the last to the top.
func rollRows(z *Node) *Node {
	last := z.Shape().Dim(0) - 1
	if last == 0 {
		return z
	}
	return Concatenate([]*Node{Slice(z, AxisRangeToEnd(last)), Slice(z, AxisRangeFromStart(last))}, 0)
}
