package eigen

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/random"
)

const (
	// maxBlockSize is the maximum number of vectors per block, unless an eigenvalue's multiplicity requires more.
	maxBlockSize = 16
	// smallBasisSize is the basis size up to which Ritz pairs are cheap enough to compute at every step.
	smallBasisSize = 64
	maxRestarts    = 300
)

// Options tunes Largest. The zero value is ready to use.
type Options struct {
	Seed int
	// Tolerance bounds each residual |Av - λv|, relative to max(|λ|, 1e-4·‖A‖). 0 means 1e-8. An operator that works in
	// float32 cannot be expected to reach less than 1e-6.
	Tolerance float64
	// Deflated holds orthonormal vectors to exclude: A is restricted to their orthogonal complement.
	Deflated [][]float64
}

// Largest returns the count algebraically largest eigenpairs of an operator [n, n], largest first, by block Lanczos
// iteration with thick restarts (Wu and Simon, 2000). It keeps about 3.5·count + 64 vectors in memory.
func Largest(ctx context.Context, op Operator, n, count int, o Options) (Pairs, error) {
	if err := validateCount(count, n-len(o.Deflated)); err != nil {
		return Pairs{}, err
	}
	l := lanczos{op: op, n: n, count: count, deflated: o.Deflated, tolerance: cmp.Or(o.Tolerance, 1e-8),
		rng: random.Stream(o.Seed, "lanczos", 0)}
	// A block of b vectors finds at most b copies of a repeated eigenvalue, so retry with a larger block if some may be
	// missing.
	for blockSize := min(count, max(4, min(count/8, maxBlockSize))); ; blockSize = min(count, 4*blockSize) {
		p, err := l.solve(ctx, blockSize)
		if err != nil || !l.mayMissCopies(p.Values, blockSize) {
			return p, err
		}
	}
}

// lanczos holds the state of one call of Largest.
type lanczos struct {
	op        Operator
	n, count  int
	deflated  [][]float64
	tolerance float64
	rng       *rand.Rand
	// norm estimates ‖A‖ as the largest magnitude of a Ritz value so far.
	norm float64
}

// residualBound returns the largest acceptable residual for the eigenvalue value.
func (l *lanczos) residualBound(value float64) float64 {
	return l.tolerance * max(math.Abs(value), 1e-4*l.norm)
}

// mayMissCopies reports whether the descending values contain blockSize copies of a value followed by a smaller one.
func (l *lanczos) mayMissCopies(values []float64, blockSize int) bool {
	for i, v := range values[:len(values)-blockSize] {
		if margin := 10 * l.residualBound(v); v-values[i+blockSize-1] <= margin && v-values[len(values)-1] > margin {
			return true
		}
	}
	return false
}

// solve runs the iteration from blockSize random vectors until it converges or has restarted maxRestarts times.
func (l *lanczos) solve(ctx context.Context, blockSize int) (Pairs, error) {
	deflatedCount := len(l.deflated)
	maxBasisSize := min(l.count+max(l.count, 4*blockSize, 40), l.n)
	start := vectors.New(blockSize, l.n)
	vectors.FillNormal(l.rng, start...)
	// basis holds the deflated vectors, then the size vectors onto which A has been projected, then the next block to
	// multiply.
	basis := extendBasis(slices.Clone(l.deflated), start, l.rng)
	size := 0
	projected := mat.NewSymDense(maxBasisSize+2*blockSize, nil)
	for restarts := 0; restarts < maxRestarts; {
		if err := ctx.Err(); err != nil {
			return Pairs{}, err
		}
		latest := basis[deflatedCount+size:]
		products := vectors.New(len(latest), l.n)
		if err := l.op(products, latest); err != nil {
			return Pairs{}, err
		}
		for i, coefficients := range projectOut(products, basis) {
			if floats.HasNaN(coefficients) || math.IsInf(floats.Norm(coefficients, 2), 0) {
				return Pairs{}, errNotFinite
			}
			for j, coefficient := range coefficients[deflatedCount:] {
				projected.SetSym(size+i, j, coefficient)
			}
		}
		size += len(latest)
		spansSpace := len(basis) == l.n
		// The residuals of the Ritz vectors are linear combinations of the projected products, so this Gram matrix gives
		// their norms.
		residualGram := vectors.Dots(products, products)
		basis = extendBasis(basis, products[:min(len(products), l.n-len(basis))], l.rng)
		if size < l.count || size > smallBasisSize && size < maxBasisSize && !spansSpace {
			continue
		}
		ritz, err := SolveDense(projected.SliceSym(0, size))
		if err != nil {
			return Pairs{}, err
		}
		if spansSpace || l.hasConverged(ritz, residualGram) {
			eigenvectors := vectors.ComputeCombinations(ritz.Vectors[:l.count], basis[deflatedCount:deflatedCount+size])
			return Pairs{ritz.Values, eigenvectors}.takeFirst(l.count), nil
		}
		// Thick restart. It is skipped if the basis nearly spans the space, because completing the basis gives the exact
		// result.
		if size >= maxBasisSize && len(basis)-deflatedCount-size == blockSize {
			keptCount := l.count + (maxBasisSize-l.count)/3
			basis = slices.Concat(l.deflated, vectors.ComputeCombinations(ritz.Vectors[:keptCount], basis[deflatedCount:deflatedCount+size]),
				basis[deflatedCount+size:])
			projected.Zero()
			for i, v := range ritz.Values[:keptCount] {
				projected.SetSym(i, i, v)
			}
			size = keptCount
			restarts++
		}
	}
	return Pairs{}, fmt.Errorf("%w in %d restarts", ErrNotConverged, maxRestarts)
}

// hasConverged reports whether the first l.count Ritz pairs are within residualBound, and updates l.norm. residualGram is
// the Gram matrix of the components of the latest block's products that are orthogonal to the basis.
func (l *lanczos) hasConverged(ritz Pairs, residualGram [][]float64) bool {
	l.norm = max(l.norm, floats.Norm(ritz.Values, math.Inf(1)))
	for i, v := range ritz.Vectors[:l.count] {
		tail := v[len(v)-len(residualGram):]
		var squared float64
		for j, row := range residualGram {
			squared += tail[j] * floats.Dot(row, tail)
		}
		if bound := l.residualBound(ritz.Values[i]); squared > bound*bound {
			return false
		}
	}
	return true
}
