package neighbors

import "math"

// roundingTolerance returns ε such that a squared distance computed from a float32 dot product of width entries has an error
// of at most ε·(|q|² + |p|²) + underflowMargin.
func roundingTolerance(width int) float64 { return float64(width+8) * 0x1p-23 }

const underflowMargin = 1e-30

// boundDistance returns bounds on a squared distance, from normSum = |q|² + |p|² and the float32 product q·p.
func boundDistance(tolerance, normSum float64, product float32) (lower, upper float64) {
	estimate := normSum - 2*float64(product)
	margin := tolerance*normSum + underflowMargin
	return estimate - margin, estimate + margin
}

// lowerBoundTerm and upperBoundTerm split the bounds of boundDistance into one term per row: bound/2 = term(q) + term(p) -
// q·p. norm is the row's squared norm. tolerance is twice the dot product's own error, which allows rounding the terms to
// float32.
func lowerBoundTerm(tolerance, norm float64) float64 {
	return (norm*(1-tolerance) - underflowMargin/2) / 2
}

func upperBoundTerm(tolerance, norm float64) float64 {
	return (norm*(1+tolerance) + underflowMargin/2) / 2
}

// candidateFilter fills each query's topK from its dot products with one block of points at a time.
type candidateFilter struct {
	lists     []topK
	tolerance float64
	// isEligible, if not nil, reports whether point may be added to the list at that index.
	isEligible func(list, point int32) bool
	// If symmetric is set, the queries are also points, and each pair updates the lists of both.
	symmetric bool
	// pointIndices and norms are the indices and squared norms of the points in the current block.
	pointIndices []int32
	norms        []float64
	// A pair enters a list only if its lower bound is within the list's radius. For the query's list, that is term(p) - q·p
	// ≤ radius(q)/2 - term(q), and pointTerms holds term(p). For the point's list, it is term(p) - radius(p)/2 - q·p ≤
	// -term(q), and reverseTerms holds term(p) - radius(p)/2.
	pointTerms, reverseTerms []float32
	selected                 []int32
}

func newCandidateFilter(listCount, k, width int) *candidateFilter {
	s := &candidateFilter{lists: make([]topK, listCount), tolerance: roundingTolerance(width), selected: make([]int32, 0, pointBlockSize)}
	s.reset(k)
	return s
}

func (s *candidateFilter) reset(k int) {
	for q := range s.lists {
		s.lists[q].reset(k)
	}
}

func (s *candidateFilter) lowerTerm(norm float64) float64 { return lowerBoundTerm(s.tolerance, norm) }

func (s *candidateFilter) reverseTerm(p int) float32 {
	return float32(s.lowerTerm(s.norms[p]) - s.lists[s.pointIndices[p]].radius/2)
}

// setBlock starts a block of at most pointBlockSize points, given their indices and squared norms.
func (s *candidateFilter) setBlock(pointIndices []int32, norms []float64) {
	s.pointIndices = pointIndices
	s.norms = norms
	s.pointTerms = s.pointTerms[:0]
	s.reverseTerms = s.reverseTerms[:0]
	for p, norm := range norms {
		s.pointTerms = append(s.pointTerms, float32(s.lowerTerm(norm)))
		if s.symmetric {
			s.reverseTerms = append(s.reverseTerms, s.reverseTerm(p))
		}
	}
}

// addCandidates updates the lists from query q's squared norm and its dot products with the current block.
func (s *candidateFilter) addCandidates(q int32, norm float64, products []float32) {
	add := func(list, point, p int32) {
		lower, upper := boundDistance(s.tolerance, norm+s.norms[p], products[p])
		if lower <= s.lists[list].radius && (s.isEligible == nil || s.isEligible(list, point)) {
			s.lists[list].add(int(point), lower, upper)
		}
	}
	queryTerm := s.lowerTerm(norm)
	for from, to := 0, 0; from < len(s.pointTerms); from = to {
		// A list with an infinite radius accepts every point, so process the block in growing chunks while the radius
		// shrinks.
		to = len(s.pointTerms)
		if from > 0 || math.IsInf(s.lists[q].radius, 1) {
			to = min(to, max(4*from, 32))
		}
		for _, p := range selectWithin(s.selected, s.pointTerms[from:to], products[from:], float32(s.lists[q].radius/2-queryTerm)) {
			add(q, s.pointIndices[from+int(p)], int32(from)+p)
		}
	}
	if !s.symmetric {
		return
	}
	for _, p := range selectWithin(s.selected, s.reverseTerms, products, float32(-queryTerm)) {
		add(s.pointIndices[p], q, p)
		s.reverseTerms[p] = s.reverseTerm(int(p))
	}
}

// selectWithin returns each p with terms[p] - products[p] ≤ limit. buffer must be empty, with a capacity of at least
// len(terms).
func selectWithin(buffer []int32, terms, products []float32, limit float32) []int32 {
	found, p := selectWithinSIMD(buffer, terms, products, limit)
	for ; p < len(terms); p++ {
		if terms[p]-products[p] <= limit {
			found = append(found, int32(p))
		}
	}
	return found
}

// countWithin returns the number of indices that selectWithin would return.
func countWithin(terms, products []float32, limit float32) int {
	n, p := countWithinSIMD(terms, products, limit)
	for ; p < len(terms); p++ {
		n += boolToInt(terms[p]-products[p] <= limit)
	}
	return n
}
