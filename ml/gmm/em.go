package gmm

import (
	"context"
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

const (
	// EM stops when the mean log density changes by less than tolerance. Both limits are scikit-learn's defaults.
	tolerance     = 1e-3
	maxIterations = 100
	blockRows     = 256
	// A squared distance from the float32 matmul that is below this fraction of |x|² + |μ|² has lost too many digits to
	// cancellation, and is recomputed directly.
	cancellationThreshold = 1e-2
	// Responsibilities below minResponsibility become 0. They would produce denormal floats, which slow the matmul.
	minResponsibility = 1e-20
)

// emSolver runs expectation-maximization, with its two large matmuls on the device.
type emSolver struct {
	regularizer             float64
	rowMatmul, weightedSums *device.Program
}

func newEMSolver(d *device.Device, regularizer float64) (*emSolver, error) {
	rowMatmul, err := d.CompileRowMatmul()
	if err != nil {
		return nil, err
	}
	weightedSums, err := d.Compile(nil, func(_, in []*graph.Node) []*graph.Node {
		return []*graph.Node{graph.DotGeneral(in[0], []int{1}, nil, in[1], []int{0}, nil)}
	})
	if err != nil {
		rowMatmul.Close()
		return nil, err
	}
	return &emSolver{regularizer: regularizer, rowMatmul: rowMatmul, weightedSums: weightedSums}, nil
}

func (e *emSolver) close() {
	e.rowMatmul.Close()
	e.weightedSums.Close()
}

// runUntilConverged iterates from m, at most maxIterations times. It returns the fitted model and each row's log density.
func (e *emSolver) runUntilConverged(ctx context.Context, m *Model, rows matrix.Rows) (*Model, []float64, error) {
	var norms []float64 // The squared norm of each row.
	_ = matrix.ForEachBlock(rows, blockRows, func(_ int, block matrix.Dense) error {
		norms = append(norms, block.SquaredNorms()...)
		return nil
	})
	previousMean := math.Inf(-1)
	for iteration := 1; ; iteration++ {
		s, err := e.runEStep(ctx, m, rows, norms)
		if err != nil {
			return nil, nil, err
		}
		mean := stat.Mean(s.logDensities, nil)
		m.Converged = math.Abs(mean-previousMean) < tolerance
		if m.Converged || iteration == maxIterations {
			return m, s.logDensities, nil
		}
		m = e.runMStep(m, s)
		previousMean = mean
	}
}

// statistics are sums over rows, weighted by each component's responsibility r.
type statistics struct {
	mass         []float64 // Σ r
	scatter      []float64 // Σ r·|x - μ|²
	sums         []float64 // Σ r·x, [components, d]
	logDensities []float64
}

func (e *emSolver) runEStep(ctx context.Context, m *Model, rows matrix.Rows, norms []float64) (*statistics, error) {
	k := m.Means.Len()
	s := &statistics{mass: make([]float64, k), scatter: make([]float64, k), sums: make([]float64, len(m.Means.Data))}
	logPeaks := m.computeLogPeaks()
	meanNorms := m.Means.SquaredNorms()
	squaredDistances, logTerms := make([]float64, k), make([]float64, k)
	buffer := make([]float32, k*blockRows)
	s.logDensities = make([]float64, 0, rows.Len())
	return s, matrix.ForEachBlock(rows, blockRows, func(first int, block matrix.Dense) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		responsibilities := matrix.Dense{Cols: block.Len(), Data: buffer[:k*block.Len()]}
		err := e.rowMatmul.CallAndView(func(products []float32) {
			for i := range block.Len() {
				for c, product := range products[i*k:][:k] {
					normSum := norms[first+i] + meanNorms[c]
					squaredDistances[c] = normSum - 2*float64(product)
					if squaredDistances[c] < cancellationThreshold*normSum {
						squaredDistances[c] = matrix.SquaredDistance(block.Row(i), m.Means.Row(c))
					}
					logTerms[c] = logPeaks[c] - squaredDistances[c]/(2*m.Variances[c])
				}
				logDensity := logSumExp(logTerms)
				s.logDensities = append(s.logDensities, logDensity)
				for c, term := range logTerms {
					responsibility := float32(truncatedExp(term - logDensity))
					if responsibility < minResponsibility {
						responsibility = 0
					}
					responsibilities.Row(c)[i] = responsibility
					s.mass[c] += float64(responsibility)
					s.scatter[c] += float64(responsibility) * squaredDistances[c]
				}
			}
		}, device.FromMatrix(block), device.FromMatrix(m.Means))
		if err != nil {
			return err
		}
		return e.weightedSums.CallAndView(func(sums []float32) { matrix.Accumulate(s.sums, sums) },
			device.FromMatrix(responsibilities), device.FromMatrix(block))
	})
}

// truncatedExp skips math.Exp for results far below minResponsibility, as most terms are in high dimensions.
func truncatedExp(x float64) float64 {
	if x < -100 { // e⁻¹⁰⁰ is about 4e-44.
		return 0
	}
	return math.Exp(x)
}

func logSumExp(terms []float64) float64 {
	largest := floats.Max(terms)
	var sum float64
	for _, term := range terms {
		sum += truncatedExp(term - largest)
	}
	return math.Log(sum) + largest
}

func (e *emSolver) runMStep(m *Model, s *statistics) *Model {
	k, d := m.Means.Len(), m.Means.Cols
	next := &Model{Means: matrix.New(k, d), Weights: make([]float64, k), Variances: make([]float64, k)}
	for c, mass := range s.mass {
		mean := next.Means.Row(c)
		if mass == 0 { // A component without rows keeps its mean and variance.
			copy(mean, m.Means.Row(c))
			next.Weights[c], next.Variances[c] = minResponsibility, m.Variances[c]
			continue
		}
		for j := range mean {
			mean[j] = float32(s.sums[c*d+j] / mass)
		}
		// The scatter is about the old mean. Subtracting the mean's squared displacement, which vanishes as EM converges,
		// avoids the cancellation in E|x|² - |μ|².
		scatter := s.scatter[c]/mass - matrix.SquaredDistance(mean, m.Means.Row(c))
		next.Weights[c] = mass / float64(len(s.logDensities))
		next.Variances[c] = max(scatter, 0)/float64(d) + e.regularizer
	}
	return next
}
