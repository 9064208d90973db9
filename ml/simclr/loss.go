package simclr

import (
	"github.com/gomlx/compute/shapes"
	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

	"github.com/isosweep/isosweep/ml/nets"
)

// ntXent returns the NT-Xent loss of projections [2n, k], in which rows i and n+i are views of one example. It is the
// cross-entropy of identifying each row's positive pair among all other rows by cosine similarity.
func ntXent(projections *Node, temperature float64) *Node {
	g := projections.Graph()
	dtype := projections.DType()
	rowCount := projections.Shape().Dim(0)
	squaredNorms := ReduceAndKeep(Square(projections), ReduceSum, 1)
	unit := Div(projections, Sqrt(AddScalar(squaredNorms, 1e-12)))
	similarity := DivScalar(DotGeneral(unit, []int{1}, nil, unit, []int{1}, nil), temperature)
	square := shapes.Make(dtype, rowCount, rowCount)
	indexDistance := Abs(Sub(Iota(g, square, 0), Iota(g, square, 1)))
	maskAtDistance := func(n int) *Node { return ConvertDType(Equal(indexDistance, Scalar(g, dtype, n)), dtype) }
	logits := Sub(similarity, MulScalar(maskAtDistance(0), 1e9)) // This excludes each row's similarity to itself.
	return nets.CrossEntropy(logits, maskAtDistance(rowCount/2))
}
