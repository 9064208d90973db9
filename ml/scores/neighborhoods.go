package scores

import (
	"context"
	"fmt"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
)

// Space holds the nearest neighbours and distance ranks of n points, for Trustworthiness and Continuity. It takes O(n²)
// memory, so n should be at most a few thousand. It is read-only, so the Space of a dataset can be reused for many
// embeddings.
type Space struct {
	neighborhoods
	points matrix.Dense
	ranker *neighbors.Ranker
}

// NewSpace finds each row's k nearest other rows. It returns an error unless 1 ≤ k < rows.Len()/2.
func NewSpace(ctx context.Context, d *device.Device, rows matrix.Rows, k int) (s *Space, err error) {
	if k < 1 || 2*k >= rows.Len() {
		return nil, fmt.Errorf("a neighbourhood score needs at least 1 neighbour and more than twice as many rows, not %d and %d", k, rows.Len())
	}
	s = &Space{points: matrix.Clone(rows)}
	s.neighborhoods, err = newNeighborhoods(ctx, d, s.points, k)
	if err != nil {
		return nil, err
	}
	s.ranker, err = neighbors.NewRanker(ctx, d, s.points)
	return s, err
}

// Trustworthiness scores from 0 to 1 how well each row's k nearest neighbours in the embedding are also near it in the data
// (Venna and Kaski, 2001). s is the Space of the rows, and embeddings must have the same k. Random embeddings score about 0.5.
//
// The result does not depend on the order of the rows: embeddings that tie with the k-th nearest share the remaining weight,
// and tied rows take their best rank.
func (s *Space) Trustworthiness(ctx context.Context, embeddings *Space) (float64, error) {
	if err := s.validateEmbeddingCount(embeddings); err != nil {
		return 0, err
	}
	return embeddings.computeRankScore(ctx, s.ranker, func(i int) []int { return make([]int, len(embeddings.indices[i])) })
}

// Continuity scores from 0 to 1 how well each row's k nearest neighbours in the data stay near it in the embedding (Venna
// and Kaski, 2001). It penalises missing neighbours, whereas Trustworthiness penalises false ones. s is the Space of the rows.
// Random embeddings score about 0.5.
//
// The result does not depend on the order of the rows. If a neighbour has the same embedding as some non-neighbours, its
// penalty is averaged over their tied ranks, so a collapsed embedding also scores about 0.5.
func (s *Space) Continuity(ctx context.Context, embeddings *Space) (float64, error) {
	if err := s.validateEmbeddingCount(embeddings); err != nil {
		return 0, err
	}
	unique, err := distinct.New(ctx, embeddings.points)
	if err != nil {
		return 0, fmt.Errorf("embeddings: %w", err)
	}
	return s.computeRankScore(ctx, embeddings.ranker, s.countTiedNonNeighbors(unique.Place))
}

func (s *Space) validateEmbeddingCount(embeddings *Space) error {
	if embeddings.points.Len() != s.points.Len() {
		return fmt.Errorf("%d rows have %d embeddings; the counts must be equal", s.points.Len(), embeddings.points.Len())
	}
	return nil
}

// neighborhoods holds each point's k nearest others in one space, to be ranked in another.
type neighborhoods struct {
	k int
	// indices[i] lists the untiedCount[i] neighbours that are strictly closer than the k-th, followed by all that tie with
	// the k-th.
	indices     [][]int32
	untiedCount []int
}

func newNeighborhoods(ctx context.Context, d *device.Device, points matrix.Dense, k int) (neighborhoods, error) {
	h := neighborhoods{k: k, indices: make([][]int32, points.Len()), untiedCount: make([]int, points.Len())}
	return h, neighbors.SearchAllPairs(ctx, d, points, k+1, func(i int, found []neighbors.Neighbor) {
		h.indices[i] = make([]int32, 0, len(found)-1)
		for _, other := range found {
			if other.Index != i {
				h.indices[i] = append(h.indices[i], int32(other.Index))
				if other.SquaredDistance < found[k].SquaredDistance {
					h.untiedCount[i]++
				}
			}
		}
	})
}

// computeRankScore returns 1 - 2/(n·k·(2n - 3k - 1))·Σ max(0, rank - k), summed over each point's neighbours, with ranks
// taken from ranker. The penalty of neighbour j of point i is averaged over its best rank and the countTies(i)[j] ranks after
// it. Neighbours that tie with the k-th share the remaining weight equally.
func (h neighborhoods) computeRankScore(ctx context.Context, ranker *neighbors.Ranker, countTies func(i int) []int) (float64, error) {
	n := len(h.indices)
	k := h.k
	// cumulativePenalty(rank) is the sum of max(0, r - k) over r ≤ rank.
	cumulativePenalty := func(rank int) int { return max(0, rank-k) * (max(0, rank-k) + 1) / 2 }
	var penalty float64
	for i, indices := range h.indices {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		closer := ranker.CountCloser(i, indices)
		for j, tied := range countTies(i) {
			excess := float64(cumulativePenalty(closer[j]+1+tied)-cumulativePenalty(closer[j])) / float64(1+tied)
			if j >= h.untiedCount[i] {
				excess *= float64(k-h.untiedCount[i]) / float64(len(closer)-h.untiedCount[i])
			}
			penalty += excess
		}
	}
	return 1 - 2*penalty/(float64(n*k)*float64(2*n-3*k-1)), nil
}

// countTiedNonNeighbors returns a function that counts, for each neighbour of point i, the points in that neighbour's group
// that are neither i nor neighbours of i. groups[p] identifies the points with the same embedding as p.
func (h neighborhoods) countTiedNonNeighbors(groups []int) func(i int) []int {
	sizes, inside := make([]int, len(groups)), make([]int, len(groups))
	for _, group := range groups {
		sizes[group]++
	}
	return func(i int) []int {
		clear(inside)
		inside[groups[i]]++
		for _, other := range h.indices[i] {
			inside[groups[other]]++
		}
		counts := make([]int, len(h.indices[i]))
		for j, other := range h.indices[i] {
			counts[j] = sizes[groups[other]] - inside[groups[other]]
		}
		return counts
	}
}
