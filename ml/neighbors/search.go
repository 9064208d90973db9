// Package neighbors finds Euclidean k-nearest neighbours: exactly by k-d tree or brute force, or approximately by inverted
// file. Distance.MapRows reduces cosine neighbours to Euclidean ones.
package neighbors

import (
	"context"
	"fmt"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

// maxTreeWidth is the column count up to which a k-d tree is faster than brute force.
const maxTreeWidth = 8

// Neighbor is a search result: the index of a point and its squared distance from the query.
type Neighbor struct {
	Index           int
	SquaredDistance float64
}

// Search calls visit for each query in order, with its k nearest points and any that tie with the k-th, nearest first. found
// is valid only during the call. Distances are exact on every device. Search is fastest if the queries are ordered by
// ComputeSpatialOrder.
func Search(ctx context.Context, d *device.Device, points, queries matrix.Dense, k int, visit func(query int, found []Neighbor)) error {
	switch {
	case points.Cols != queries.Cols:
		return fmt.Errorf("the points have %d columns, but the queries have %d", points.Cols, queries.Cols)
	case k < 1 || points.Len() == 0:
		return fmt.Errorf("cannot find %d neighbours among %d points", k, points.Len())
	case !points.Finite() || !queries.Finite():
		return errNotFinite
	case points.Cols <= maxTreeWidth:
		return newKDTree(points).searchAll(ctx, queries, k, visit)
	}
	normaliser := newNormaliser(points, max(points.MaxAbs(), queries.MaxAbs()))
	return searchBruteForce(ctx, d, normaliser, points, queries, k, nil, visit)
}
