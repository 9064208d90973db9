package neighbors

import (
	"context"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

// Ranker computes distance ranks among n rows. It stores their dot products [n, n], and is safe for concurrent use.
type Ranker struct {
	points, products matrix.Dense
	// norms are the squared norms of the normalised rows, whose squared distances are scale times the original ones.
	norms []float64
	scale float64
	// lowerTerms and upperTerms hold lowerBoundTerm and upperBoundTerm of each row.
	lowerTerms, upperTerms []float32
}

// NewRanker computes the dot products of all pairs of rows. It returns an error if a value is not finite.
func NewRanker(ctx context.Context, d *device.Device, rows matrix.Rows) (*Ranker, error) {
	points := matrix.ToDense(rows)
	if !points.Finite() {
		return nil, errNotFinite
	}
	normaliser := newNormaliser(points, points.MaxAbs())
	normalised := matrix.Clone(points)
	normaliser.apply(normalised)
	program, err := d.CompileRowMatmul()
	if err != nil {
		return nil, err
	}
	defer program.Close()
	n := points.Len()
	tolerance := roundingTolerance(points.Cols)
	r := &Ranker{points: points, products: matrix.New(n, n), norms: normalised.SquaredNorms(),
		scale: float64(normaliser.scale) * float64(normaliser.scale)}
	for _, norm := range r.norms {
		r.lowerTerms = append(r.lowerTerms, float32(lowerBoundTerm(tolerance, norm)))
		r.upperTerms = append(r.upperTerms, float32(upperBoundTerm(tolerance, norm)))
	}
	return r, matrix.ForEachBlock(normalised, pointBlockSize, func(first int, block matrix.Dense) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		store := func(products []float32) { copy(r.products.Data[first*n:], products) }
		return program.CallAndView(store, device.FromMatrix(block), device.FromMatrix(normalised))
	})
}

// CountCloser returns, for each target, the number of other rows that are strictly closer to row than that target is. The
// counts are exact on every device: a distance is recomputed if its error interval contains the target's distance.
func (r *Ranker) CountCloser(row int, targets []int32) []int {
	distanceCache := make(map[int]float64, len(targets))
	exactDistance := func(p int) float64 {
		if _, known := distanceCache[p]; !known {
			distanceCache[p] = r.scale * matrix.SquaredDistance(r.points.Row(row), r.points.Row(p))
		}
		return distanceCache[p]
	}
	closer := make([]int, len(targets))
	products := r.products.Row(row)
	tolerance := roundingTolerance(r.points.Cols)
	countCache := make(map[float64]int, len(targets))
	for j, target := range targets {
		distance := exactDistance(int(target))
		if _, known := countCache[distance]; !known && distance > 0 {
			certainLimit := float32(distance/2 - upperBoundTerm(tolerance, r.norms[row]))
			possibleLimit := float32(distance/2 - lowerBoundTerm(tolerance, r.norms[row]))
			closerCount := countWithin(r.upperTerms, products, certainLimit)
			// A row is ambiguous if only its lower bound is within the target's distance. The target always is, and is not
			// counted.
			ambiguousCount := countWithin(r.lowerTerms, products, possibleLimit) - closerCount - 1
			for p := 0; ambiguousCount > 0; p++ {
				if boolToInt(r.lowerTerms[p]-products[p] <= possibleLimit) > boolToInt(r.upperTerms[p]-products[p] <= certainLimit) &&
					p != int(target) {
					closerCount += boolToInt(exactDistance(p) < distance)
					ambiguousCount--
				}
			}
			countCache[distance] = closerCount - 1 // Exclude the row itself.
		}
		closer[j] = countCache[distance]
	}
	return closer
}
