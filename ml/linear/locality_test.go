package linear

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/sparse"
)

// localityDimensions is the embedding dimension in the eigenproblem tests.
const localityDimensions = 3

// subtractFromDiagonal returns diag(diagonal) − w.
func subtractFromDiagonal(diagonal []float64, w sparse.Matrix) *mat.Dense {
	m := mat.DenseCopyOf(mat.NewDiagDense(len(diagonal), diagonal))
	for _, e := range w.Entries() {
		m.RawRowView(int(e.Row))[e.Column] -= e.Value
	}
	return m
}

// makeSingularRows returns rows whose XᵀX is singular, because one column is constant and another repeats column 0. The last
// rows duplicate the first, so the neighbour graph has fewer nodes than there are rows.
func makeSingularRows() matrix.Dense {
	const rowCount, distinctRowCount, columnCount = 150, 140, 8
	const constantColumn, repeatedColumn = 6, 7
	rows := makeDecayingSpectrum(rowCount, columnCount)
	for i := range rowCount {
		row := rows.Row(i)
		row[constantColumn] = 2
		row[repeatedColumn] = row[0]
	}
	copy(rows.Slice(distinctRowCount, rowCount).Data, rows.Data)
	return rows
}

// assertGeneralisedEigenvectors checks that the rows of the model's projection P are generalised eigenvectors:
//
//	P·XᵀCX = Λ·P·XᵀDX   and   P·XᵀDX·Pᵀ / trace(D) = I
//
// X holds the centred row of each graph node, C is cost, D is diag(nodeWeights), and Λ is diag(model.Eigenvalues).
func assertGeneralisedEigenvectors(
	t *testing.T, model *Model, rows matrix.Dense, graph *manifold.Graph, cost *mat.Dense, nodeWeights []float64,
) {
	t.Helper()
	centred := roundToFloat32(centreColumns(rows))
	x := toFloat64Matrix(matrix.Gather(centred, graph.RowOfNode))
	p := toFloat64Matrix(model.Projection)
	d := mat.NewDiagDense(graph.Len(), nodeWeights)
	lambda := mat.NewDiagDense(localityDimensions, model.Eigenvalues)

	leftSide := multiplyAll(p, x.T(), cost, x)
	rightSide := multiplyAll(lambda, p, x.T(), d, x)
	mltest.AssertNear(t, "P·XᵀCX", flatten(leftSide), flatten(rightSide), 1e-4)

	covariance := multiplyAll(p, x.T(), d, x, p.T())
	covariance.Scale(1/mat.Trace(d), covariance)
	mltest.AssertNear(t, "P·XᵀDX·Pᵀ / trace(D)", flatten(covariance), makeIdentity(localityDimensions), 1e-5)
	assert.IsNonDecreasing(t, model.Eigenvalues)
}

// For locality preserving projections, the node weights D are the degrees of the affinity matrix W, and the cost is the graph
// Laplacian D − W.
func TestLPP_SolvesGeneralisedEigenproblem(t *testing.T) {
	rows := makeSingularRows()
	graph := buildGraph(t, rows)
	model := testutil.Must(LPP(t.Context(), mltest.OpenCPU(t), rows, graph, Options{Dimensions: localityDimensions}))

	affinity := graph.ComputeAffinity()
	degrees := affinity.RowSums()
	laplacian := subtractFromDiagonal(degrees, affinity)
	assertGeneralisedEigenvectors(t, model, rows, graph, laplacian, degrees)
}

// For neighbourhood preserving embedding, every node has weight 1, and the cost is (I − W)ᵀ(I − W), where W holds the
// barycentric weights that reconstruct each node from its neighbours.
func TestNPE_SolvesGeneralisedEigenproblem(t *testing.T) {
	rows := makeSingularRows()
	graph := buildGraph(t, rows)
	model := testutil.Must(NPE(t.Context(), mltest.OpenCPU(t), rows, graph, Options{Dimensions: localityDimensions}))

	ones := slices.Repeat([]float64{1}, graph.Len())
	barycentricWeights := testutil.Must(graph.ComputeBarycentricWeights(t.Context(), rows))
	identityMinusW := subtractFromDiagonal(ones, barycentricWeights)
	cost := multiplyAll(identityMinusW.T(), identityMinusW)
	assertGeneralisedEigenvectors(t, model, rows, graph, cost, ones)
}

func TestLPPAndNPE_RejectMismatchedGraph(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, 40, 3)
	o := Options{Dimensions: 2}
	for name, otherRows := range map[string]matrix.Dense{
		"other values": mltest.NewGaussianRows(2, 40, 3),
		"more rows":    mltest.NewGaussianRows(1, 50, 3),
	} {
		otherGraph := buildGraph(t, otherRows)
		_, err := LPP(t.Context(), d, rows, otherGraph, o)
		assert.ErrorContains(t, err, "neighbour graph", name)
		_, err = NPE(t.Context(), d, rows, otherGraph, o)
		assert.ErrorContains(t, err, "neighbour graph", name)
	}
}
