package neighbors

import (
	"math"
	"math/bits"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
)

// bucketCount is the number of histogram buckets for selecting and sorting distances. Comparison-based algorithms would
// mispredict a branch at every step.
const bucketCount = 64

// topK collects the candidates for one query's k nearest points.
type topK struct {
	k int
	// radius is a squared distance beyond which no point can be among the k nearest.
	radius float64
	// candidates holds either exact squared distances, or lower bounds whose upper bounds are in upperBounds.
	candidates  []Neighbor
	upperBounds []float64
	// pruneLength is the number of candidates at which the list is pruned.
	pruneLength int
}

func (s *topK) reset(k int) {
	s.k = k
	s.radius = math.Inf(1)
	s.candidates = s.candidates[:0]
	s.upperBounds = s.upperBounds[:0]
	s.pruneLength = 2 * k
}

// add appends the point at index, whose squared distance lies in [lower, upper].
func (s *topK) add(index int, lower, upper float64) {
	if cap(s.upperBounds) == 0 {
		s.candidates = make([]Neighbor, 0, min(s.pruneLength, pointBlockSize))
		s.upperBounds = make([]float64, 0, min(s.pruneLength, pointBlockSize))
	}
	s.candidates = append(s.candidates, Neighbor{index, lower})
	s.upperBounds = append(s.upperBounds, upper)
	if len(s.candidates) >= s.pruneLength {
		s.prune()
	}
}

// prune lowers radius to just above the k-th smallest upper bound, and removes the candidates beyond it.
func (s *topK) prune() {
	if len(s.upperBounds) <= s.k {
		return
	}
	// Upper bounds are positive, so their bit patterns have the same order as their values.
	minBits, maxBits := uint64(math.MaxUint64), uint64(0)
	for _, upper := range s.upperBounds {
		minBits = min(minBits, math.Float64bits(upper))
		maxBits = max(maxBits, math.Float64bits(upper))
	}
	var sizes [bucketCount]int32
	shift := bits.Len64((maxBits - minBits) / bucketCount)
	for _, upper := range s.upperBounds {
		sizes[(math.Float64bits(upper)-minBits)>>shift]++
	}
	last := bucketCount - 1
	for surplus := int32(len(s.upperBounds) - s.k); sizes[last] <= surplus; last-- {
		surplus -= sizes[last]
	}
	s.radius = min(s.radius, math.Float64frombits(minBits+uint64(last+1)<<shift))
	n := 0
	for i, point := range s.candidates {
		s.candidates[n] = point
		s.upperBounds[n] = s.upperBounds[i]
		n += boolToInt(point.SquaredDistance <= s.radius)
	}
	s.candidates, s.upperBounds = s.candidates[:n], s.upperBounds[:n]
	if 4*n > 3*s.pruneLength {
		s.pruneLength *= 2
	}
}

// selectNearest sorts the candidates, whose distances must be exact, and keeps the k nearest and any ties with the k-th.
func (s *topK) selectNearest() {
	s.sort()
	if end := s.k; len(s.candidates) >= end {
		s.radius = s.candidates[end-1].SquaredDistance
		for end < len(s.candidates) && s.candidates[end].SquaredDistance == s.radius {
			end++
		}
		s.candidates = s.candidates[:end]
		s.pruneLength = 2 * end
	}
}

// sort orders the candidates by distance, then index. A short list gets a bucket sort followed by an insertion sort.
func (s *topK) sort() {
	const maxBucketSortLength = 128
	if len(s.candidates) > maxBucketSortLength {
		slices.SortFunc(s.candidates, func(a, b Neighbor) int { return boolToInt(b.less(a)) - boolToInt(a.less(b)) })
		return
	}
	var farthest uint64 // Non-negative floats have the same order as their bit patterns.
	for _, n := range s.candidates {
		farthest = max(farthest, math.Float64bits(n.SquaredDistance))
	}
	var starts [bucketCount]uint8
	scale := (bucketCount - 1) / max(math.Float64frombits(farthest), 1e-300)
	for _, n := range s.candidates {
		starts[int(n.SquaredDistance*scale)]++
	}
	var total uint8
	for b, size := range starts {
		starts[b] = total
		total += size
	}
	var bucketOrder [maxBucketSortLength]uint8
	for i, n := range s.candidates {
		start := &starts[int(n.SquaredDistance*scale)]
		bucketOrder[*start] = uint8(i)
		*start++
	}
	var copies [maxBucketSortLength]Neighbor
	copy(copies[:], s.candidates)
	for i, from := range bucketOrder[:len(s.candidates)] {
		n := copies[from]
		for ; i > 0 && n.less(s.candidates[i-1]); i-- {
			s.candidates[i] = s.candidates[i-1]
		}
		s.candidates[i] = n
	}
}

func (n Neighbor) less(other Neighbor) bool {
	return n.SquaredDistance < other.SquaredDistance || n.SquaredDistance == other.SquaredDistance && n.Index < other.Index
}

// finish computes the exact distances of the candidates, and returns the k nearest and any ties with the k-th.
func (s *topK) finish(points matrix.Dense, query []float32) []Neighbor {
	s.prune()
	return s.measureAndSelect(points, query)
}

func (s *topK) measureAndSelect(points matrix.Dense, query []float32) []Neighbor {
	for i, n := range s.candidates {
		s.candidates[i].SquaredDistance = matrix.SquaredDistance(query, points.Row(n.Index))
	}
	s.selectNearest()
	return s.candidates
}

// finishRows is finish for any matrix.Rows. It copies the candidates to scratch, which it grows as needed.
func (s *topK) finishRows(points matrix.Rows, query []float32, scratch *matrix.Dense) []Neighbor {
	s.prune()
	if scratch.Len() < len(s.candidates) {
		*scratch = matrix.New(2*len(s.candidates), scratch.Cols)
	}
	// Sorting by index first makes ties in scratch order equal ties in point order.
	slices.SortFunc(s.candidates, func(a, b Neighbor) int { return a.Index - b.Index })
	indices := make([]int, len(s.candidates))
	for i, n := range s.candidates {
		points.CopyRow(scratch.Row(i), n.Index)
		indices[i] = n.Index
		s.candidates[i].Index = i
	}
	found := s.measureAndSelect(*scratch, query)
	for i, n := range found {
		found[i].Index = indices[n.Index]
	}
	return found
}
