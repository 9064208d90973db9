package geodesic

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/autodiff"
	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
)

// blockSize is the number of segments that the networks evaluate at once. A fixed size needs only one compilation, and makes
// memory independent of the number of segments.
const blockSize = 32

// latentSpace evaluates lengths under G. Both programs return squared lengths as two arrays [blockSize], squares and
// logScale, because the value squares·exp(logScale) can be far outside float32's range.
type latentSpace struct {
	// tangents takes points and vectors [blockSize, m], and returns each vector's squared length under G at its point.
	tangents *device.Program
	// chords takes knots [blockSize+1, m], and returns the squared distances between consecutive decoded knots. The third
	// output is the gradient of the sum of the squared distances, divided by exp(max logScale). Unlike a tangent's length,
	// a chord's length has a gradient that accounts for the ReLU boundaries that the chord crosses.
	chords *device.Program
	budget searchBudget
}

func newLatentSpace(d *device.Device, decoder nets.Layer, metric metrics.Metric, latent int) (*latentSpace, error) {
	// A feature metric equals the Euclidean metric after the feature network. In that form, chords account for the feature
	// network's ReLU boundaries too.
	if feature, ok := metric.(metrics.Feature); ok {
		decoder = nets.Sequential{decoder, feature.Network}
		metric = metrics.Euclidean{}
	}
	var s latentSpace
	var err error
	s.tangents, err = d.Compile(nil, func(_, in []*Node) []*Node {
		x, jacobian := decoder.Apply(nil, in[0])
		squares, logScale := computeSquaredLengths(metric, x, jacobian(InsertAxes(in[1], 0)))
		s.budget = chooseBudget(x.Graph())
		return []*Node{squares, logScale}
	})
	if err != nil {
		return nil, err
	}
	s.chords, err = d.Compile(nil, func(_, in []*Node) []*Node {
		x, _ := decoder.Apply(nil, in[0])
		starts, ends := Slice(x, AxisRangeFromStart(blockSize)), Slice(x, AxisRangeToEnd(1))
		midpoints := MulScalar(Add(starts, ends), 0.5)
		squares, logScale := computeSquaredLengths(metric, midpoints, InsertAxes(Sub(ends, starts), 0))
		if _, knotLogScales := metric.At(x); knotLogScales != nil {
			// Simpson's rule averages the scale, so that a steep increase near a chord's ends is not missed.
			simpsonTerms := Stack([]*Node{
				Slice(knotLogScales, AxisRangeFromStart(blockSize)),
				AddScalar(logScale, math.Log(4)),
				Slice(knotLogScales, AxisRangeToEnd(1)),
			}, 1)
			logScale = AddScalar(nets.LogSumExpRows(simpsonTerms), -math.Log(6))
		}
		relativeScale := Exp(Sub(logScale, StopGradient(ReduceAllMax(logScale))))
		sum := ReduceAllSum(Mul(squares, relativeScale))
		return []*Node{squares, logScale, autodiff.Gradient(sum, in[0])[0]}
	})
	if err != nil {
		s.tangents.Close()
		return nil, err
	}
	// The first call builds the graph, which checks the shapes and sets s.budget.
	zeros := device.FromMatrix(matrix.New(blockSize, latent))
	if _, err := s.tangents.Call(zeros, zeros); err != nil {
		s.close()
		return nil, fmt.Errorf("the decoder and the metric do not accept embeddings of %d dimensions: %w", latent, err)
	}
	return &s, nil
}

// computeSquaredLengths returns the squared lengths of vectors [1, n, d] under metric at points x [n, d].
func computeSquaredLengths(metric metrics.Metric, x, vectors *Node) (squares, logScale *Node) {
	jvp, logScale := metric.At(x)
	squares = ReduceSum(Square(jvp(vectors)), 0, 2)
	if logScale == nil {
		logScale = ZerosLike(squares)
	}
	return squares, logScale
}

func (s *latentSpace) close() {
	s.tangents.Close()
	s.chords.Close()
}
