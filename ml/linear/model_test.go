package linear

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// forEachModel calls check for every method, on a dataset with more columns than the principal subspace has dimensions.
func forEachModel(t *testing.T, check func(t *testing.T, model *Model, rows matrix.Dense, method method, o Options)) {
	set := makeClasses(1, 90, 12)
	o := Options{Dimensions: 3, Components: 8}
	for _, method := range listMethods(t, set) {
		t.Run(method.name, func(t *testing.T) {
			check(t, testutil.Must(method.fit(t.Context(), o)), set.rows.(matrix.Dense), method, o)
		})
	}
}

func TestMahalanobis_MatchesEuclideanDistanceAfterFactor(t *testing.T) {
	forEachModel(t, func(t *testing.T, model *Model, rows matrix.Dense, _ method, _ Options) {
		oneClass := make([]int32, rows.Len())
		pairs := DrawPairs(oneClass, 20, 0)
		_, expected := computePairDistances(rows, pairs, toFloat64Matrix(model.Mahalanobis()))
		mapped := testutil.Must(model.Metric().Features(t.Context(), mltest.OpenCPU(t), rows))
		var actual []float64
		for _, p := range pairs {
			actual = append(actual, matrix.SquaredDistance(mapped.Row(p.A), mapped.Row(p.B)))
		}
		mltest.AssertNear(t, "squared distances", actual, expected, 1e-4)

		var svd mat.SVD
		svd.Factorize(toFloat64Matrix(model.Mahalanobis()), mat.SVDNone)
		assert.Equal(t, svd.Rank(1e-6), model.Rank())
	})
}

func TestMetric_JVPMultipliesByFactor(t *testing.T) {
	forEachModel(t, func(t *testing.T, model *Model, rows matrix.Dense, _ method, _ Options) {
		program := testutil.Must(mltest.OpenCPU(t).Compile(nil, func(_, in []*graph.Node) []*graph.Node {
			jvp, _ := metrics.Feature{Network: model.Metric()}.At(in[0])
			return []*graph.Node{jvp(in[1])}
		}))
		defer program.Close()
		const tangentsPerPoint, pointCount = 2, 5
		points := device.FromMatrix(rows.Slice(0, pointCount))
		tangents := mltest.NewGaussianRows(2, tangentsPerPoint*pointCount, rows.Cols)
		tangentArray := device.Array{Dims: []int{tangentsPerPoint, pointCount, rows.Cols}, Data: tangents.Data}
		outputs := testutil.Must(program.Call(points, tangentArray))
		expected := multiplyAll(toFloat64Matrix(tangents), toFloat64Matrix(model.Factor).T())
		mltest.AssertNear(t, "tangents·Pᵀ", mltest.ToFloat64(outputs[0].Data), flatten(expected), 1e-5)
	})
}

func TestDecoder_MatchesLeastSquares(t *testing.T) {
	forEachModel(t, func(t *testing.T, model *Model, rows matrix.Dense, _ method, _ Options) {
		embeddings := encode(t, model, rows)
		var decoder mat.Dense
		require.NoError(t, decoder.Solve(embeddings, centreColumns(rows)))
		expected := multiplyAll(embeddings, &decoder)
		expected.Apply(func(_, j int, v float64) float64 { return v + float64(model.Mean[j]) }, expected)
		actual := testutil.Must(model.Decoder().Features(t.Context(), mltest.OpenCPU(t), roundToFloat32(embeddings)))
		mltest.AssertNear(t, "reconstruction", mltest.ToFloat64(actual.Data), flatten(expected), 1e-4)
	})
}

func TestFit_IsDeterministicWithNormalisedSigns(t *testing.T) {
	forEachModel(t, func(t *testing.T, model *Model, _ matrix.Dense, method method, o Options) {
		assert.Equal(t, model, testutil.Must(method.fit(t.Context(), o)))
		for i := range model.Rank() {
			row := model.Factor.Row(i)
			assert.GreaterOrEqual(t, slices.Max(row), -slices.Min(row), "the largest magnitude in row %d of P is negative", i)
		}
	})
}

func TestMarshal_RoundTrips(t *testing.T) {
	forEachModel(t, func(t *testing.T, model *Model, _ matrix.Dense, _ method, o Options) {
		file := testutil.Must(model.Marshal())
		assert.Equal(t, model, testutil.Must(Unmarshal(file)))

		// The factor is stored only if it has more rows than the projection.
		_, err := tensorfile.ReadMatrix(file, "factor")
		assert.Equal(t, model.Rank() > o.Dimensions, err == nil, "reading the factor returned %v", err)

		model.Mean = model.Mean[1:] // The mean is now one column narrower than the other tensors.
		_, err = Unmarshal(testutil.Must(model.Marshal()))
		assert.ErrorContains(t, err, "do not match")
	})
}
