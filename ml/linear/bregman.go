package linear

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/random"
)

// boundMargin is the relative amount by which a squared distance may violate its bound and still count as satisfied. The
// slack variables leave every active constraint slightly outside its bound.
const boundMargin = 0.01

// bregmanSolver minimises D(A, I) + γ·Σ D(ξᵢ, boundᵢ), where D is the LogDet divergence, subject to vᵢᵀ·A·vᵢ ≤ ξᵢ
// for a must-link and vᵢᵀ·A·vᵢ ≥ ξᵢ for a cannot-link. It applies one Bregman projection per constraint (Davis et
// al., 2007).
type bregmanSolver struct {
	pairs []Pair
	// differences [pairs, r] holds vᵢ, the difference between the two rows of pair i.
	differences hostMatrix[float64]
	// near is the bound of must-links and far the bound of cannot-links.
	near, far float64
	// a is the metric A [r, r].
	a hostMatrix[float64]
	// av is A·v for the pair last passed to computeDistance.
	av []float64
}

func newBregmanSolver(pairs []Pair, differences hostMatrix[float64], near, far float64) *bregmanSolver {
	b := &bregmanSolver{pairs: pairs, differences: differences, near: near, far: far,
		a: newHostMatrix[float64](differences.cols, differences.cols), av: make([]float64, differences.cols)}
	for i := range differences.cols {
		b.a.row(i)[i] = 1
	}
	return b
}

// computeDistance returns vᵀ·A·v for the pair at that index, and sets b.av.
func (b *bregmanSolver) computeDistance(pair int) float64 {
	v := b.differences.row(pair)
	for i := range b.av {
		b.av[i] = floats.Dot(b.a.row(i), v)
	}
	return floats.Dot(b.av, v)
}

// solve sweeps over the pairs until the relative change of the Lagrange multipliers is below tolerance, or for maxSweeps
// sweeps.
func (b *bregmanSolver) solve(
	ctx context.Context, gamma float64, maxSweeps int, tolerance float64, seed int,
) (sweeps int, change float64, err error) {
	multipliers := make([]float64, len(b.pairs))
	for change = math.Inf(1); change >= tolerance && sweeps < maxSweeps; sweeps++ {
		var totalChange float64
		for _, i := range random.Stream(seed, "itml sweep", sweeps).Perm(len(b.pairs)) {
			if err := ctx.Err(); err != nil {
				return 0, 0, err
			}
			sign := -1.0
			bound := b.far
			if b.pairs[i].Must {
				sign, bound = 1, b.near
			}
			distance := b.computeDistance(i)
			inverseSlack := 1/bound - sign*multipliers[i]/gamma
			correction := min(multipliers[i], sign*(1/distance-inverseSlack)*gamma/(gamma+1))
			if correction == 0 {
				continue
			}
			multipliers[i] -= correction
			totalChange += math.Abs(correction)
			// Sherman-Morrison update that subtracts sign·step·vvᵀ from A⁻¹.
			scale := sign * correction / (1 - sign*correction*distance)
			for j, v := range b.av {
				floats.AddScaled(b.a.row(j), scale*v, b.av)
			}
		}
		change = totalChange / max(floats.Sum(multipliers), math.SmallestNonzeroFloat64)
	}
	return sweeps, change, nil
}

// countSatisfied returns the number of pairs that are within their bounds.
func (b *bregmanSolver) countSatisfied() (count int) {
	for i, p := range b.pairs {
		if d := b.computeDistance(i); p.Must && d <= b.near*(1+boundMargin) || !p.Must && d >= b.far*(1-boundMargin) {
			count++
		}
	}
	return count
}

// factorise returns the upper Cholesky factor P, for which A = PᵀP.
func (b *bregmanSolver) factorise() (*mat.TriDense, error) {
	var cholesky mat.Cholesky
	if !cholesky.Factorize(mat.NewSymDense(b.a.cols, b.a.data)) {
		return nil, errors.New("ITML's metric is not positive definite, because the constraints cannot all be satisfied; lower gamma")
	}
	var upper mat.TriDense
	cholesky.UTo(&upper)
	return &upper, nil
}
