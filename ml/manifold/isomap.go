package manifold

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

const (
	// By default Isomap uses every node as a landmark up to maxAllPairsNodes nodes, and defaultLandmarkCount above that.
	maxAllPairsNodes     = 10_000
	defaultLandmarkCount = 2_000
	// minEigenvalueRatio is the fraction of the largest eigenvalue below which an eigenvalue is only rounding error of the
	// path lengths.
	minEigenvalueRatio = 1e-6
)

// CountLandmarks returns the number of landmarks that Isomap uses in a graph of n nodes: o.Landmarks if it is positive, n if
// n ≤ 10,000, and otherwise max(2,000, 10·o.Dimensions). The result is at most n.
func CountLandmarks(n int, o Options) int {
	switch {
	case o.Landmarks > 0:
		return min(o.Landmarks, n)
	case n <= maxAllPairsNodes:
		return n
	}
	return min(max(defaultLandmarkCount, 10*o.Dimensions), n)
}

// Isomap applies classical MDS to the graph's shortest-path distances (Tenenbaum, de Silva and Langford, 2000). With fewer
// landmarks than nodes, it applies MDS to a seeded sample of the nodes and triangulates every node from its distances to
// them (de Silva and Tenenbaum, 2003). rows must be the input of NewGraph.
func Isomap(ctx context.Context, _ *device.Device, rows matrix.Rows, graph *Graph, options Options) (*Model, error) {
	if _, err := graph.validateFit(ctx, rows, options); err != nil {
		return nil, err
	}
	landmarkCount := CountLandmarks(graph.Len(), options)
	if options.Landmarks < 0 || landmarkCount <= options.Dimensions {
		return nil, fmt.Errorf("landmarks is %d, and must be more than the %d dimensions, or 0 to choose by the number of rows",
			options.Landmarks, options.Dimensions)
	}
	mds := &landmarkMDS{graph: graph, landmarks: random.Stream(options.Seed, "landmarks", 0).Perm(graph.Len())[:landmarkCount]}
	slices.Sort(mds.landmarks)
	pairs, err := mds.fit(ctx, options)
	if err != nil {
		return nil, err
	}
	columns := pairs.Vectors
	if landmarkCount < graph.Len() {
		columns, err = mds.embedNodes(ctx)
		if err != nil {
			return nil, err
		}
	}
	model := newModel(MethodIsomap, graph, options, pairs.Values, columns)
	if !model.Embedding.Finite() {
		return nil, errOverflow
	}
	model.mds = mds
	if landmarkCount < graph.Len() {
		model.Landmarks = landmarkCount
	}
	if rank := slices.Index(pairs.Values, 0); rank >= 0 {
		model.addWarning("the distances along the graph span only %d of the %d dimensions, so the other coordinates are 0",
			rank, options.Dimensions)
	}
	return model, nil
}

// fit runs classical MDS on the landmarks, and sets s.means and s.axes. It returns the eigenvalues [m], and the landmarks'
// coordinates [m, landmarks] as the vectors.
func (s *landmarkMDS) fit(ctx context.Context, o Options) (eigen.Pairs, error) {
	squares, err := s.computeSquaredDistances(ctx)
	if err != nil {
		return eigen.Pairs{}, err
	}
	n := len(squares)
	unit := s.lengthUnit()
	// Deflating the constant vector is equivalent to double centring.
	constant := [][]float64{slices.Repeat([]float64{1 / math.Sqrt(float64(n))}, n)}
	applyGram := func(dst, src [][]float64) error { return squares.multiply(ctx, dst, -0.5, src) }
	pairs, err := eigen.Largest(ctx, applyGram, n, o.Dimensions, eigen.Options{Seed: o.Seed, Tolerance: 1e-6, Deflated: constant})
	if err != nil {
		return eigen.Pairs{}, err
	}
	means := vectors.New(1, n)
	if err := squares.multiply(ctx, means, constant[0][0], constant); err != nil {
		return eigen.Pairs{}, err
	}
	s.means = means[0]
	s.axes = vectors.New(o.Dimensions, n)
	minEigenvalue := minEigenvalueRatio * pairs.Values[0]
	for j, v := range pairs.Vectors {
		value := pairs.Values[j]
		if value > minEigenvalue {
			floats.ScaleTo(s.axes[j], -0.5*unit/math.Sqrt(value), v)
		} else {
			value = 0
		}
		floats.Scale(unit*math.Sqrt(value), v)
		pairs.Values[j] = value * unit * unit
	}
	return pairs, nil
}
