package manifold

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/sparse"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// landmarkMDS embeds a row from its shortest-path distances to the landmarks, which may be all nodes. With δ the squared
// distances, coordinate j is axes[j]·(δ - means). It stores the graph instead of the distances, which could be [n, n].
type landmarkMDS struct {
	graph     *Graph
	landmarks []int       // Node indices, ascending.
	means     []float64   // [landmarks]
	axes      [][]float64 // [m, landmarks]
}

// lengthUnit returns the longest edge length. Path lengths are divided by it so that their squares fit in float32.
func (s *landmarkMDS) lengthUnit() float64 { return floats.Max(s.graph.Directed.Values) }

// computeSquaredDistances returns the squared shortest-path distances between the landmarks, in lengthUnit.
func (s *landmarkMDS) computeSquaredDistances(ctx context.Context) (lowerTriangle, error) {
	t := make(lowerTriangle, len(s.landmarks))
	return t, s.graph.Adjacency.BatchShortestPaths(ctx, s.landmarks, s.lengthUnit(), func(batch []int, paths []sparse.Lanes) {
		for _, i := range batch {
			t[i] = make([]float32, i)
		}
		// Tiling keeps the distances of 128 landmarks in the cache while every lane reads them.
		const tile = 128
		for first := 0; first < len(t); first += tile {
			for lane, i := range batch {
				for j := first; j < min(first+tile, i); j++ {
					length := paths[s.landmarks[j]][lane]
					t[i][j] = length * length
				}
			}
		}
	})
}

// triangulate returns the coordinates [m, count] of count rows. fillDistances must set lengths to the distances from that
// row to the current batch of landmarks.
func (s *landmarkMDS) triangulate(
	ctx context.Context, count int, fillDistances func(lengths []float64, row int, paths []sparse.Lanes),
) ([][]float64, error) {
	columns := vectors.New(len(s.axes), count)
	offsets := vectors.New(len(sparse.Lanes{}), count)
	return columns, s.graph.Adjacency.BatchShortestPaths(ctx, s.landmarks, s.lengthUnit(), func(batch []int, paths []sparse.Lanes) {
		lengths := make([]float64, len(batch))
		means := matrix.GatherSlice(s.means, 1, batch)
		for row := range count {
			fillDistances(lengths, row, paths)
			for lane, length := range lengths {
				offsets[lane][row] = length*length - means[lane]
			}
		}
		weights := make([][]float64, len(s.axes))
		for j, axis := range s.axes {
			weights[j] = matrix.GatherSlice(axis, 1, batch)
		}
		vectors.AddCombinations(columns, 1, weights, offsets[:len(batch)])
	})
}

// embedNodes returns the coordinates [m, nodes] of all nodes.
func (s *landmarkMDS) embedNodes(ctx context.Context) ([][]float64, error) {
	return s.triangulate(ctx, s.graph.Len(), func(lengths []float64, node int, paths []sparse.Lanes) {
		vectors.Widen(lengths, paths[node][:len(lengths)])
	})
}

// embedNewRows fills embeddings [queries, m]. A new row's shortest path to a landmark passes through one of its neighbours.
func (s *landmarkMDS) embedNewRows(ctx context.Context, embeddings matrix.Dense, neighborhoods []neighborhood) error {
	unit := s.lengthUnit()
	columns, err := s.triangulate(ctx, len(neighborhoods), func(lengths []float64, q int, paths []sparse.Lanes) {
		for lane := range lengths {
			lengths[lane] = math.Inf(1)
		}
		for offset, row := range neighborhoods[q].rows {
			firstEdge := neighborhoods[q].distances[offset] / unit
			pathsFromNeighbor := &paths[s.graph.NodeOfRow[row]]
			for lane, length := range lengths {
				lengths[lane] = min(length, firstEdge+float64(pathsFromNeighbor[lane]))
			}
		}
	})
	for j, column := range columns {
		for q, v := range column {
			embeddings.Row(q)[j] = float32(v)
		}
	}
	return err
}

func (s *landmarkMDS) writeTensors(w *tensorfile.Writer) {
	s.graph.writeTensors(w)
	writeInts(w, "landmarks", s.landmarks)
	writeFloats(w, "means", s.means)
	writeFloats(w, "axes", slices.Concat(s.axes...))
}

func readLandmarkMDS(r *tensorfile.Reader, embedding matrix.Dense) (*landmarkMDS, error) {
	s := &landmarkMDS{graph: &Graph{}, landmarks: readInts(r, "landmarks"), means: readFloats(r, "means")}
	axes := readFloats(r, "axes")
	n := len(s.landmarks)
	err := s.graph.readTensors(r)
	if err != nil || len(s.graph.NodeOfRow) != embedding.Len() || !areValidIndices(s.landmarks, s.graph.Len()) || len(s.means) != n ||
		len(axes) != n*embedding.Cols {
		return nil, cmp.Or(err, errCorrupt)
	}
	s.axes = slices.Collect(slices.Chunk(axes, n))
	return s, nil
}
