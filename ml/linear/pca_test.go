package linear

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

const spectrumOffset = 3

// makeDecayingSpectrum returns rows with mean spectrumOffset, 12 directions of decreasing variance, and a little isotropic
// noise.
func makeDecayingSpectrum(n, d int) matrix.Dense {
	scores := mltest.MakeRows(n, 12, func(_, j int, v float32) float32 { return v / float32(1+j) })
	signal := multiplyRows(scores, mltest.NewGaussianRows(2, 12, d))
	noise := mltest.NewGaussianRows(3, n, d)
	return mltest.MapEntries(noise, func(i, j int, v float32) float32 { return signal.Row(i)[j] + v/100 + spectrumOffset })
}

// Each row p of the projection P must solve XᵀX·p = (n − 1)·λ·p, with PPᵀ = I. The shapes (n rows, d columns, m components)
// cover every code path that computes principal components.
func TestPCA_SolvesEigenproblem(t *testing.T) {
	for _, c := range []struct {
		name    string
		n, d, m int
	}{
		{name: "one column", n: 5, d: 1, m: 1},
		{name: "narrow", n: 1100, d: 5, m: 5},
		{name: "tiles that overlap", n: 300, d: 13, m: 4},
		{name: "dense", n: 1100, d: 70, m: 12},
		{name: "Lanczos", n: 1100, d: 200, m: 6},
		{name: "matrix-free", n: 1100, d: 400, m: 2},
		{name: "wide and dense", n: 30, d: 2100, m: 6},
		{name: "wide and Lanczos", n: 150, d: 1100, m: 4},
		{name: "wide and matrix-free", n: 350, d: 1100, m: 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows := makeDecayingSpectrum(c.n, c.d)
			model := testutil.Must(PCA(t.Context(), mltest.OpenCPU(t), rows, Options{Dimensions: c.m}))
			x := centreColumns(rows)
			p := toFloat64Matrix(model.Projection)
			mltest.AssertNear(t, "PPᵀ", flatten(multiplyAll(p, p.T())), makeIdentity(c.m), 1e-5)
			products := multiplyAll(p, x.T(), x)
			for i, value := range model.Eigenvalues {
				expected := floats.ScaleTo(make([]float64, c.d), value*float64(c.n-1), p.RawRowView(i))
				mltest.AssertNear(t, "XᵀX·p", products.RawRowView(i), expected, 1e-4)
			}
			// Power iteration on the residual shows that no remaining direction has a larger variance.
			x.Sub(x, multiplyAll(x, p.T(), p))
			v := toFloat64Matrix(mltest.NewGaussianRows(4, c.d, 1))
			for range 5 {
				v.Scale(1/mat.Norm(v, 2), v)
				v = multiplyAll(x.T(), x, v)
			}
			residualVariance := mat.Norm(v, 2) / float64(c.n-1)
			assert.LessOrEqual(t, residualVariance, model.Eigenvalues[c.m-1])
		})
	}
}

// Isotropic noise has no spectral gap. The variances must equal σ²/(n − 1) for the singular values σ of X.
func TestPCA_HandlesFlatSpectrum(t *testing.T) {
	rows := mltest.NewGaussianRows(1, 340, 345)
	model := testutil.Must(PCA(t.Context(), mltest.OpenCPU(t), rows, Options{Dimensions: 2}))
	var svd mat.SVD
	svd.Factorize(centreColumns(rows), mat.SVDNone)
	expected := svd.Values(nil)[:2]
	floats.Mul(expected, expected)
	floats.Scale(1/float64(rows.Len()-1), expected)
	mltest.AssertNear(t, "eigenvalues", model.Eigenvalues, expected, 1e-5)
}

// The reference decomposes B = H·(−E/2)·H, where E holds the squared distances and H = I − 1/n is the centring matrix. An
// eigenpair (λ, v) of B gives the training rows the coordinate √λ·v. The two row counts select the XXᵀ and XᵀX code paths.
func TestMDS_MatchesDoubleCentringAndPCA(t *testing.T) {
	const m, newRowCount = 3, 5
	for _, n := range []int{40, mdsMaxDualRows + 20} {
		all := makeDecayingSpectrum(n+newRowCount, 6)
		rows := all.Slice(0, n)
		newRows := all.Slice(n, n+newRowCount)
		computeMinusHalfE := func(from matrix.Dense) *mat.Dense {
			e := mat.NewDense(from.Len(), n, nil)
			e.Apply(func(i, j int, _ float64) float64 { return -matrix.SquaredDistance(from.Row(i), rows.Row(j)) / 2 }, e)
			return e
		}
		h := mat.NewDense(n, n, makeIdentity(n))
		h.Apply(func(_, _ int, v float64) float64 { return v - 1/float64(n) }, h)
		var b mat.EigenSym
		var vectors mat.Dense
		doubleCentred := multiplyAll(h, computeMinusHalfE(rows), h)
		b.Factorize(mat.NewSymDense(n, flatten(doubleCentred)), true)
		b.VectorsTo(&vectors)
		// Gower's formula embeds a row from its squared distances minus their means over the training rows.
		gower := computeMinusHalfE(newRows)
		means := splitColumns(computeMinusHalfE(rows))
		gower.Apply(func(_, j int, v float64) float64 { return v - stat.Mean(means[j], nil) }, gower)
		var expected [][]float64
		for j := n - 1; j >= n-m; j-- { // gonum sorts the eigenvalues in ascending order.
			root := math.Sqrt(b.Values(nil)[j])
			v := vectors.ColView(j)
			newCoordinates := flatten(multiplyAll(gower, v))
			floats.Scale(1/root, newCoordinates)
			trainingCoordinates := flatten(v)
			floats.Scale(root, trainingCoordinates)
			expected = append(expected, slices.Concat(trainingCoordinates, newCoordinates))
		}
		d := mltest.OpenCPU(t)
		mds := testutil.Must(MDS(t.Context(), d, rows, Options{Dimensions: m}))
		pca := testutil.Must(PCA(t.Context(), d, rows, Options{Dimensions: m}))
		assertNearUpToSign(t, splitColumns(encode(t, mds, all)), expected, 1e-5)
		mltest.AssertNear(t, "projection", mds.Projection.Data, pca.Projection.Data, 1e-6)
	}
}

// If each column's scale is far above the next, the principal components are close to the Gram-Schmidt orthogonalisation of
// the columns in order of scale.
func TestPCA_ResolvesWidelyScaledColumns(t *testing.T) {
	scales := map[int]float32{2: 1e6, 0: 3e2, 3: 1e-1, 1: 3e-5} // By column index. The other columns get 1e-9.
	for _, c := range []struct{ n, d int }{{200, 4}, {200, 10}, {200, 150}, {40, 300}} {
		source := makeDecayingSpectrum(c.n, c.d)
		rows := mltest.MapEntries(source, func(_, j int, v float32) float32 { return (v - spectrumOffset) * max(scales[j], 1e-9) })
		x := splitColumns(centreColumns(rows))
		expected := [][]float64{x[2], x[0], x[3], x[1]}
		for i, v := range expected {
			for _, u := range expected[:i] {
				floats.AddScaled(v, -floats.Dot(u, v)/floats.Dot(u, u), u)
			}
		}
		model := testutil.Must(PCA(t.Context(), mltest.OpenCPU(t), rows, Options{Dimensions: 4}))
		assertNearUpToSign(t, splitColumns(encode(t, model, rows)), expected, 1e-4)
	}
}

func TestPCA_IsScaleInvariant(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := makeDecayingSpectrum(150, 100)
	expected := testutil.Must(PCA(t.Context(), d, rows, Options{Dimensions: 2}))
	for _, scale := range []float32{1e-30, 1e-9, 1e9, 1e30} {
		scaled := mltest.MapEntries(rows, func(_, _ int, v float32) float32 { return v * scale })
		actual := testutil.Must(PCA(t.Context(), d, scaled, Options{Dimensions: 2}))
		mltest.AssertNear(t, "projection", actual.Projection.Data, expected.Projection.Data, 1e-4)
	}
}
