package metrics

import (
	"math"
	"slices"

	"github.com/gomlx/compute/support/xslices"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/matrix"
)

const (
	// rankSampleSize is the approximate number of embeddings whose G is stored for MedianRank.
	rankSampleSize = 200
	// rankTolerance is the fraction of the largest eigenvalue below which an eigenvalue of a float32 G counts as 0.
	rankTolerance = 1e-6
)

// Tally accumulates distortion statistics over any number of embeddings, in float64. The zero value is empty.
type Tally struct {
	latent                            int
	traces, tracesOfSquare, logScales []float64
	grams                             []float32
}

// Add accumulates one result of Pullback.Gram: gram [n, latent, latent] and logScale [n].
func (t *Tally) Add(gram, logScale []float32, latent int) {
	t.latent = latent
	if len(t.traces) < rankSampleSize {
		t.grams = append(t.grams, gram...)
	}
	for i, scale := range logScale {
		var trace, traceOfSquare float64
		for j, v := range gram[i*latent*latent : (i+1)*latent*latent] {
			traceOfSquare += float64(v) * float64(v)
			if j%(latent+1) == 0 { // v is on the diagonal.
				trace += float64(v)
			}
		}
		t.traces = append(t.traces, trace)
		t.tracesOfSquare = append(t.tracesOfSquare, traceOfSquare)
		t.logScales = append(t.logScales, float64(scale))
	}
}

// Distortion returns m·F - 1, which is 0 for a scaled isometry and NaN for a constant decoder.
func (t *Tally) Distortion() float64 {
	var trace, traceOfSquare float64
	for i, w := range t.computeWeights() {
		trace += w * t.traces[i]
		traceOfSquare += w * w * t.tracesOfSquare[i]
	}
	return max(0, float64(t.latent*len(t.traces))*traceOfSquare/(trace*trace)-1)
}

// EffectiveSampleFraction returns the effective sample size under the metric's scales w as a fraction of n, (Σw)² / (n·Σw²).
// It is 1 for a constant metric.
func (t *Tally) EffectiveSampleFraction() float64 {
	var sum, sumOfSquares float64
	for _, w := range t.computeWeights() {
		sum += w
		sumOfSquares += w * w
	}
	return sum * sum / (float64(len(t.traces)) * sumOfSquares)
}

// MedianRank returns two medians over the first rankSampleSize embeddings. rank is the median rank of G, and eigenvalueRatio
// is the median ratio of G's smallest eigenvalue to the largest. Both are NaN if G is not finite.
func (t *Tally) MedianRank() (rank, eigenvalueRatio float64) {
	var ranks, ratios []float64
	for gram := range slices.Chunk(t.grams, t.latent*t.latent) {
		g := mat.NewSymDense(t.latent, nil)
		for i, v := range gram {
			g.SetSym(i/t.latent, i%t.latent, float64(v))
		}
		var eigen mat.EigenSym
		if !(matrix.Dense{Cols: 1, Data: gram}).Finite() || !eigen.Factorize(g, false) {
			return math.NaN(), math.NaN()
		}
		values := eigen.Values(nil) // In ascending order.
		largest := max(values[t.latent-1], math.SmallestNonzeroFloat64)
		zeroCount, _ := slices.BinarySearch(values, max(rankTolerance*largest, math.SmallestNonzeroFloat64))
		ranks = append(ranks, float64(t.latent-zeroCount))
		ratios = append(ratios, max(0, values[0])/largest)
	}
	slices.Sort(ranks)
	slices.Sort(ratios)
	return ranks[len(ranks)/2], ratios[len(ratios)/2]
}

// computeWeights returns the metric's scale at each embedding, divided by the largest scale.
func (t *Tally) computeWeights() []float64 {
	largest := slices.Max(t.logScales)
	return xslices.Map(t.logScales, func(logScale float64) float64 { return math.Exp(logScale - largest) })
}
