// Package gmm fits mixtures of spherical Gaussians.
package gmm

import (
	"math"

	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// Model is a fitted mixture.
type Model struct {
	Means     matrix.Dense `json:"-"`
	Weights   []float64    `json:"weights"`
	Variances []float64    `json:"variances"`
	// Median and Deviation are the median and standard deviation of the training rows' log densities.
	Median    float64 `json:"median"`
	Deviation float64 `json:"deviation"`
	// Converged is false if EM stopped at maxIterations.
	Converged bool `json:"converged"`
}

// computeLogPeaks returns each component's weighted log density at its own mean.
func (m *Model) computeLogPeaks() []float64 {
	peaks := make([]float64, len(m.Weights))
	for k, w := range m.Weights {
		peaks[k] = math.Log(w) - 0.5*float64(m.Means.Cols)*math.Log(2*math.Pi*m.Variances[k])
	}
	return peaks
}

// LogDensity maps points [n, d] to log p [n], differentiably.
func (m *Model) LogDensity(x *Node) *Node {
	g, dtype := x.Graph(), x.DType()
	constantRow := func(values any) *Node { return InsertAxes(ConvertDType(Const(g, values), dtype), 0) }
	// Centering on the average of the means limits cancellation in |x|² - 2x·μ + |μ|².
	center := constantRow(matrix.Mean(m.Means))
	means := Sub(Reshape(constantRow(m.Means.Data), m.Means.Len(), m.Means.Cols), center)
	x = Sub(x, center)
	squaredNorms := ReduceAndKeep(Square(x), ReduceSum, 1)
	crossTerms := MulScalar(DotGeneral(x, []int{1}, nil, means, []int{1}, nil), 2)
	squaredDistances := Add(Sub(squaredNorms, crossTerms), InsertAxes(ReduceSum(Square(means), 1), 0))
	return nets.LogSumExpRows(Sub(constantRow(m.computeLogPeaks()), Div(squaredDistances, MulScalar(constantRow(m.Variances), 2))))
}

// Marshal returns the mixture as a safetensors file.
func (m *Model) Marshal() ([]byte, error) {
	var w tensorfile.Writer
	tensorfile.PutRows(&w, "means", m.Means)
	return w.Bytes(m)
}

// Unmarshal reads what Marshal wrote.
func Unmarshal(data []byte) (*Model, error) {
	var m Model
	r, err := tensorfile.Open(data, &m)
	if err != nil {
		return nil, err
	}
	m.Means = tensorfile.GetMatrix(r, "means")
	return &m, r.Err()
}
