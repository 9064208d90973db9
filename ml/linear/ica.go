package linear

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

const (
	defaultICAIterations = 200
	defaultICATolerance  = 1e-4
)

// ICA is parallel FastICA with the log cosh contrast (Hyvärinen, 1999). It rotates the m whitened principal components to
// maximise their non-Gaussianity. The sources have variance 1, and are sorted by decreasing explained variance.
func ICA(ctx context.Context, d *device.Device, rows matrix.Rows, options Options) (*Model, error) {
	return fitInSubspace(ctx, d, rows, options, options.Dimensions, dualOnlyIfWide, func(s *subspace) (*Model, error) {
		z, err := s.whitenRows()
		if err != nil {
			return nil, err
		}
		program, err := d.Compile([]device.Array{device.FromMatrix(transpose(z))}, buildContrastGraph)
		if err != nil {
			return nil, err
		}
		defer program.Close()
		m := options.Dimensions
		noise := random.Normal(random.Stream(options.Seed, "ica", 0), m*m)
		unmixing, err := orthogonalise(hostMatrix[float32]{m, noise}.toGonum())
		if err != nil {
			return nil, err
		}
		tolerance := cmp.Or(options.Tolerance, defaultICATolerance)
		change := math.Inf(1)
		iterationCount := 0
		for ; change >= tolerance && iterationCount < cmp.Or(options.Iterations, defaultICAIterations); iterationCount++ {
			unmixing, change, err = iterateICA(ctx, program, unmixing, z.Len())
			if err != nil {
				return nil, err
			}
		}
		if change >= tolerance {
			s.warnings = append(s.warnings, fmt.Sprintf("ICA did not converge in %d iterations (change %.2g, tolerance %g), as happens when "+
				"sources are nearly Gaussian; distances between codes are unaffected; raise iterations or lower latent",
				iterationCount, change, tolerance))
		}
		unmixing.Scale(meanSquareScale(z.Len()), unmixing)
		model, err := s.buildModel(sortByExplainedVariance(unmixing, s.variances), m)
		if err != nil {
			return nil, err
		}
		model.Iterations = iterationCount
		return model, nil
	})
}

// meanSquareScale returns the factor that converts z from unit sample variance (divisor n − 1) to unit mean square (divisor
// n).
func meanSquareScale(n int) float64 { return math.Sqrt(float64(n) / float64(n-1)) }

// buildContrastGraph maps Z [m, n] and W [m, m] to tanh(WZ)·Zᵀ [m, m] and the row sums of tanh²(WZ) [m].
func buildContrastGraph(z, w []*graph.Node) []*graph.Node {
	g := graph.Tanh(graph.DotGeneral(w[0], []int{1}, nil, z[0], []int{0}, nil))
	return []*graph.Node{graph.DotGeneral(g, []int{1}, nil, z[0], []int{1}, nil), graph.ReduceSum(graph.Mul(g, g), 1)}
}

// iterateICA is one fixed-point iteration: it maps each row w to E[z·tanh(w·z)] − E[1 − tanh²(w·z)]·w, then orthonormalises the
// rows. change is the largest 1 − |cos θ|, where θ is the angle between a row's old and new values.
func iterateICA(ctx context.Context, program *device.Program, w *mat.Dense, n int) (next *mat.Dense, change float64, err error) {
	var scaled mat.Dense
	scaled.Scale(meanSquareScale(n), w)
	sums, err := program.Call(device.FromMatrix(toFloat32Matrix(toHostMatrix[float64](&scaled))))
	if err != nil {
		return nil, 0, err
	}
	squares := sums[1].Data
	next = hostMatrix[float32]{len(squares), sums[0].Data}.toGonum()
	next.Scale(meanSquareScale(n)/float64(n), next)
	for i, sum := range squares {
		floats.AddScaled(next.RawRowView(i), float64(sum)/float64(n)-1, w.RawRowView(i))
	}
	next, err = orthogonalise(next)
	if err != nil {
		return nil, 0, err
	}
	for i := range squares {
		change = max(change, 1-math.Abs(floats.Dot(next.RawRowView(i), w.RawRowView(i))))
	}
	return next, change, ctx.Err()
}

// orthogonalise returns (WWᵀ)^(-1/2)·W, the orthogonal matrix nearest to W (symmetric decorrelation).
func orthogonalise(w *mat.Dense) (*mat.Dense, error) {
	var svd mat.SVD
	if !svd.Factorize(w, mat.SVDThin) {
		return nil, eigen.ErrNotConverged
	}
	var u, v, rotation mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	rotation.Mul(&u, v.T())
	return &rotation, nil
}

// sortByExplainedVariance sorts the rows of the unmixing matrix w [m, m] by the data variance that each source explains, in
// descending order. variances [m] holds the variance of each principal component.
func sortByExplainedVariance(w *mat.Dense, variances []float64) *mat.Dense {
	explained := func(row []float64) float64 {
		return floats.Dot(floats.MulTo(make([]float64, len(row)), row, row), variances)
	}
	rows := make([][]float64, len(variances))
	for i := range rows {
		rows[i] = w.RawRowView(i)
	}
	slices.SortStableFunc(rows, func(a, b []float64) int { return cmp.Compare(explained(b), explained(a)) })
	return stackRows(rows)
}
