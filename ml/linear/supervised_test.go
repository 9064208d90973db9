package linear

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/scores"
)

// Without shrinkage, PCPᵀ = I for the within-chunklet covariance C.
func TestRCA_WhitensWithinChunkletCovariance(t *testing.T) {
	const n, d, chunkletCount, chunkletSize = 200, 7, 30, 4
	set := makeClasses(1, n, d)
	chunklets := DrawChunklets(set.labels[:n-1], chunkletCount, chunkletSize, 0)
	chunklets = append(chunklets, []int{n - 1}) // A chunklet of one row adds no degree of freedom.
	fitFactor := func(shrinkage float64) *mat.Dense {
		model := testutil.Must(RCA(t.Context(), mltest.OpenCPU(t), set.rows, chunklets, Options{Dimensions: 2, Shrinkage: shrinkage}))
		return toFloat64Matrix(model.Factor)
	}
	covariance := mat.NewDense(d, d, nil)
	for _, chunklet := range chunklets {
		x := centreColumns(matrix.Gather(set.rows, chunklet))
		covariance.Add(covariance, multiplyAll(x.T(), x))
	}
	const degreesOfFreedom = chunkletCount * (chunkletSize - 1)
	covariance.Scale(1.0/degreesOfFreedom, covariance)
	p := fitFactor(1e-12) // 0 would select cross-validation.
	mltest.AssertNear(t, "PCPᵀ", flatten(multiplyAll(p, covariance, p.T())), makeIdentity(d), 1e-4)

	// With shrinkage 1, the chunklets determine only the overall scale.
	p = fitFactor(1)
	standardised := multiplyAll(p, makeVarianceMatrix(set.rows), p.T())
	standardised.Scale(1/standardised.At(0, 0), standardised)
	mltest.AssertNear(t, "P·diag(variance)·Pᵀ", flatten(standardised), makeIdentity(d), 1e-4)
}

// Shrinkage pulls the covariance towards independent columns, so cross-validation must choose a large value only for them.
func TestRCA_CrossValidatesShrinkage(t *testing.T) {
	labels := makeClasses(1, 60, 12).labels
	for _, c := range []struct {
		name                       string
		rows                       matrix.Rows
		minShrinkage, maxShrinkage float64
	}{
		{"independent columns", mltest.NewGaussianRows(1, 60, 12), 0.5, 1},
		{"large shared nuisance factors", makeClasses(1, 60, 12).rows, 0, 0.02},
	} {
		model := testutil.Must(RCA(t.Context(), mltest.OpenCPU(t), c.rows, DrawChunklets(labels, 0, 0, 0), Options{Dimensions: 2}))
		assert.GreaterOrEqual(t, model.Shrinkage, c.minShrinkage, c.name)
		assert.LessOrEqual(t, model.Shrinkage, c.maxShrinkage, c.name)
	}
}

// A column that equals the label has no variance within a chunklet, so it must become the first coordinate.
func TestRCA_RanksChunkletConstantColumnFirst(t *testing.T) {
	const labelColumn = 1
	set := makeClasses(1, 60, 4)
	rows := mapColumn(set.rows.(matrix.Dense), labelColumn, func(row int, _ float32) float32 { return float32(set.labels[row]) })
	model := testutil.Must(RCA(t.Context(), mltest.OpenCPU(t), rows, DrawChunklets(set.labels, 0, 0, 0), Options{Dimensions: 1}))
	embeddings := flatten(encode(t, model, rows))
	labelValues := mat.Col(nil, labelColumn, toFloat64Matrix(rows))
	assert.InDelta(t, 1, stat.Correlation(embeddings, labelValues, nil), 1e-4)
}

func TestRCAAndITML_EmbedByPCAAfterFactor(t *testing.T) {
	set := makeClasses(1, 150, 7)
	d := mltest.OpenCPU(t)
	for _, name := range []string{"rca", "itml"} {
		model := testutil.Must(findMethod(t, set, name).fit(t.Context(), Options{Dimensions: 2}))
		mapped := testutil.Must(model.Metric().Features(t.Context(), d, set.rows))
		pca := testutil.Must(PCA(t.Context(), d, mapped, Options{Dimensions: 2}))
		assertNearUpToSign(t, splitColumns(encode(t, model, set.rows)), splitColumns(encode(t, pca, mapped)), 1e-4)
		mltest.AssertNear(t, "variances", model.Eigenvalues, pca.Eigenvalues, 1e-5)
	}
}

// PCA keeps only the nuisance factors of makeClasses, so its k-NN accuracy stays near the chance level of 33%.
func TestRCAAndITML_SeparateLowVarianceClasses(t *testing.T) {
	const heldOutCount, k = 150, 5
	for _, c := range []struct {
		name        string
		n, d        int
		columnScale func(j int) float64
	}{
		{"table", 240, 12, func(int) float64 { return 1 }},
		{"columns in different units", 240, 12, func(j int) float64 { return math.Pow(10, 4-0.8*float64(j)) }},
		{"more columns than rows", 60, 70, func(int) float64 { return 1 }},
	} {
		set := makeClasses(1, c.n+heldOutCount, c.d)
		rows := mltest.MapEntries(set.rows.(matrix.Dense), func(_, j int, v float32) float32 { return v * float32(c.columnScale(j)) })
		train := labelledRows{rows.Slice(0, c.n), set.labels[:c.n]}
		accuracy := map[string]float64{}
		for _, method := range listMethods(t, train) {
			model := testutil.Must(method.fit(t.Context(), Options{Dimensions: 2}))
			embeddings := roundToFloat32(encode(t, model, rows))
			knn := testutil.Must(scores.NewKNN(embeddings.Slice(0, c.n), train.labels))
			heldOut := embeddings.Slice(c.n, c.n+heldOutCount)
			accuracy[method.name] = testutil.Must(knn.Accuracy(t.Context(), mltest.OpenCPU(t), heldOut, set.labels[c.n:], []int{k}))[0]
		}
		assert.LessOrEqual(t, accuracy["pca"], 50.0, c.name)
		assert.GreaterOrEqual(t, accuracy["rca"], 85.0, c.name)
		assert.GreaterOrEqual(t, accuracy["itml"], 85.0, c.name)
	}
}

// computePairDistances returns the difference v between each pair's rows, and vᵀ·a·v.
func computePairDistances(rows matrix.Rows, pairs []Pair, a mat.Matrix) (differences []*mat.VecDense, distances []float64) {
	for _, p := range pairs {
		var v mat.VecDense
		both := toFloat64Matrix(matrix.Gather(rows, []int{p.A, p.B}))
		v.SubVec(both.RowView(0), both.RowView(1))
		differences = append(differences, &v)
		distances = append(distances, mat.Inner(&v, a, &v))
	}
	return differences, distances
}

func makeVarianceMatrix(rows matrix.Rows) *mat.Dense {
	var diagonal []float64
	for _, column := range splitColumns(toFloat64Matrix(rows.(matrix.Dense))) {
		diagonal = append(diagonal, stat.Variance(column, nil))
	}
	return mat.DenseCopyOf(mat.NewDiagDense(len(diagonal), diagonal))
}

// A large gamma leaves almost no slack, so every pair ends within 0.5% of its bound.
func TestITML_SatisfiesConstraints(t *testing.T) {
	set := makeClasses(1, 90, 10)
	pairs := DrawPairs(set.labels, 20, 0)
	options := Options{Dimensions: 2, Gamma: 1e6, Tolerance: 1e-6, Iterations: 5000}
	model := testutil.Must(ITML(t.Context(), mltest.OpenCPU(t), set.rows, pairs, options))
	_, distances := computePairDistances(set.rows, pairs, toFloat64Matrix(model.Mahalanobis()))
	for i, pair := range pairs {
		if pair.Must {
			assert.LessOrEqual(t, distances[i], 1.005*model.Constraints.Near, "pair %v", pair)
		} else {
			assert.GreaterOrEqual(t, distances[i], 0.995*model.Constraints.Far, "pair %v", pair)
		}
	}
	assert.Equal(t, 1.0, model.Constraints.Met)
	assert.LessOrEqual(t, model.Constraints.MetBefore, 0.3)
	assertWarnings(t, model)
}

// The bounds estimate the 5th and 95th percentiles of squared distance under the prior, which is diag(variance)⁻¹.
func TestITML_SetsBoundsAtPercentiles(t *testing.T) {
	const n, samplingError = 90, 0.015
	set := makeClasses(1, n, 10)
	model := testutil.Must(ITML(t.Context(), mltest.OpenCPU(t), set.rows, DrawPairs(set.labels, 20, 0), Options{Dimensions: 2}))
	var prior mat.Dense
	require.NoError(t, prior.Inverse(makeVarianceMatrix(set.rows)))
	oneClass := make([]int32, n)
	allPairs := DrawPairs(oneClass, n*(n-1), 0) // Half of the count are must-links.
	_, distances := computePairDistances(set.rows, allPairs, &prior)
	slices.Sort(distances)
	assert.InDelta(t, 0.05, stat.CDF(model.Constraints.Near, stat.Empirical, distances, nil), samplingError)
	assert.InDelta(t, 0.95, stat.CDF(model.Constraints.Far, stat.Empirical, distances, nil), samplingError)
}

// With the slack eliminated, a pair past its bound b at distance p costs γ·(p/b − log(p/b) − 1). The whole objective's
// gradient vanishes where A⁻¹ = A₀⁻¹ + γ·Σ (1/b − 1/p)·vvᵀ over those pairs. A₀ is the prior, and v a pair's difference.
// The test builds that A⁻¹ and checks P·A⁻¹·Pᵀ = I.
func TestITML_MinimisesObjective(t *testing.T) {
	set := makeClasses(1, 90, 6)
	drawn := DrawPairs(set.labels, 60, 0) // 30 must-links, then 30 cannot-links.
	for _, c := range []struct {
		name     string
		pairs    []Pair
		gamma    float64
		warnings []string
	}{
		{"both kinds", drawn, 1, nil},
		{"cheap slack", drawn, 0.05, nil},
		{"must-links", drawn[:30], 3, []string{"no cannot-links"}},
		{"cannot-links", drawn[30:], 3, []string{"no must-links"}},
		{"a contradiction", []Pair{mustLink(0, 1), cannotLink(1, 0)}, 1, []string{"1 cannot-links contradict"}},
		{"a contradicted chain", []Pair{mustLink(0, 1), mustLink(1, 2), cannotLink(0, 2)}, 1, []string{"rows 0 and 2"}},
	} {
		model := testutil.Must(ITML(t.Context(), mltest.OpenCPU(t), set.rows, c.pairs, Options{Dimensions: 2, Gamma: c.gamma, Tolerance: 1e-9}))
		p := toFloat64Matrix(model.Factor)
		inverse := makeVarianceMatrix(set.rows)
		satisfiedCount := 0.0
		differences, distances := computePairDistances(set.rows, c.pairs, multiplyAll(p.T(), p))
		for i, pair := range c.pairs {
			weight := min(0, 1/model.Constraints.Far-1/distances[i])
			excess := 1 - distances[i]/model.Constraints.Far
			if pair.Must {
				weight = max(0, 1/model.Constraints.Near-1/distances[i])
				excess = distances[i]/model.Constraints.Near - 1
			}
			inverse.RankOne(inverse, c.gamma*weight, differences[i], differences[i])
			if excess <= boundMargin {
				satisfiedCount++
			}
		}
		mltest.AssertNear(t, c.name, flatten(multiplyAll(p, inverse, p.T())), makeIdentity(set.rows.Width()), 1e-3)
		assert.Equal(t, satisfiedCount/float64(len(c.pairs)), model.Constraints.Met, c.name)
		assertWarnings(t, model, c.warnings...)
	}
}

// makeRowsWithDuplicate returns 40 rows of 6 columns, of which rows 0 and 1 are equal.
func makeRowsWithDuplicate() matrix.Dense {
	rows := mltest.NewGaussianRows(1, 40, 6)
	copy(rows.Row(1), rows.Row(0))
	return rows
}

// A chunklet of k rows varies in at most k − 1 directions.
func TestRCA_WarnsOnTooFewDegreesOfFreedom(t *testing.T) {
	fit := func(chunklets ...[]int) *Model {
		return testutil.Must(RCA(t.Context(), mltest.OpenCPU(t), makeRowsWithDuplicate(), chunklets, Options{Dimensions: 2}))
	}
	assertWarnings(t, fit([]int{2, 3, 4}, []int{5}), "at most 2 of the 6 directions")
	assertWarnings(t, fit([]int{0, 1}, []int{2, 3}), "at most 2 of the 6 directions")
	assertWarnings(t, fit([]int{2, 3}), "at most 1 of the 6 directions")
}

func TestITML_WarnsOnDegenerateConstraints(t *testing.T) {
	fit := func(options Options, pairs ...Pair) *Model {
		return testutil.Must(ITML(t.Context(), mltest.OpenCPU(t), makeRowsWithDuplicate(), pairs, options))
	}
	t.Run("pairs of equal rows", func(t *testing.T) {
		options := Options{Dimensions: 2, Gamma: 1e4}
		expected := fit(options, mustLink(2, 3), cannotLink(4, 5))
		actual := fit(options, mustLink(2, 3), cannotLink(4, 5), cannotLink(0, 1), mustLink(7, 7))
		assertWarnings(t, actual, "1 cannot-links join equal rows")
		assert.Equal(t, expected.Factor, actual.Factor)
		assert.Equal(t, 3.0/4, actual.Constraints.Met, "only cannotLink(0, 1) is unsatisfiable")
	})
	t.Run("too few iterations", func(t *testing.T) {
		assertWarnings(t, fit(Options{Dimensions: 2, Iterations: 1}, mustLink(2, 3), cannotLink(4, 5)), "did not converge")
	})
	t.Run("a contradiction without slack", func(t *testing.T) {
		model := fit(Options{Dimensions: 2, Gamma: 1e6, Iterations: 50}, mustLink(2, 3), cannotLink(2, 3))
		assertWarnings(t, model, "contradict", "did not converge")
	})
}

func TestRCAAndITML_RejectInvalidConstraints(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := makeRowsWithDuplicate()
	o := Options{Dimensions: 2}
	for expected, chunklets := range map[string][][]int{
		"there is none":                   {{3}, {}, {4}},
		"chunklet 2 has the row index 40": {{2, 3}, {4, 40}},
		"row 3 occurs twice":              {{2, 3}, {3, 4}},
		"each chunklet are equal":         {{0, 1}},
	} {
		_, err := RCA(t.Context(), d, rows, chunklets, o)
		assert.ErrorContains(t, err, expected)
	}
	for expected, pairs := range map[string][]Pair{
		"there are none":                    nil,
		"pair 2 has the row indices -1 and": {mustLink(2, 3), cannotLink(-1, 3)},
		"joins two equal rows":              {mustLink(0, 1), cannotLink(5, 5)},
	} {
		_, err := ITML(t.Context(), d, rows, pairs, o)
		assert.ErrorContains(t, err, expected)
	}
}
