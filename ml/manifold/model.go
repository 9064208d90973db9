package manifold

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// Options are the settings of a fit.
type Options struct {
	Dimensions int `json:"dimensions"`
	Seed       int `json:"seed"`
	// Landmarks is the number of nodes from which Isomap computes shortest paths. 0 selects the default of CountLandmarks.
	Landmarks int `json:"landmarks"`
}

// validateFit checks o.Dimensions and rows against the graph, and returns one row for each node. Duplicate rows share a node.
func (g *Graph) validateFit(ctx context.Context, rows matrix.Rows, o Options) (matrix.Rows, error) {
	switch {
	case o.Dimensions < 1:
		return nil, fmt.Errorf("the dimensions are %d, and must be at least 1", o.Dimensions)
	case o.Dimensions >= g.Len():
		return nil, fmt.Errorf("the dimensions are %d, but %d distinct rows allow at most %d; lower latent or use more rows",
			o.Dimensions, g.Len(), g.Len()-1)
	}
	return g.ViewNodeRows(ctx, rows)
}

// Method identifies the algorithm that fitted a model.
type Method string

// The values of Method, as stored in model files.
const (
	MethodIsomap    Method = "isomap"
	MethodLaplacian Method = "le"
	MethodLLE       Method = "lle"
)

// Model is a fitted embedding.
type Model struct {
	Method Method `json:"method"`
	// Embedding [n, m] holds the embedding of each training row, in input order.
	Embedding matrix.Dense `json:"-"`
	// Eigenvalues [m] has one entry per column of Embedding.
	Eigenvalues []float64 `json:"eigenvalues"`
	// Warnings, which include the graph's, affect how to interpret the embedding. Their text is stored in the model file.
	Warnings []string `json:"notices"`
	// Landmarks is the number of landmarks that Isomap used, or 0 if it used all nodes.
	Landmarks int `json:"landmarks"`
	Neighbors int `json:"neighbors"`
	Seed      int `json:"seed"`
	// Distance is that of the graph.
	Distance neighbors.Distance `json:"distance,omitempty"`
	// Digest identifies the training rows.
	Digest string `json:"digest"`
	// mds is nil unless Method is MethodIsomap.
	mds *landmarkMDS
}

// newModel returns a model from eigenvalues [m] and embedding columns [m, nodes].
func newModel(method Method, g *Graph, o Options, values []float64, columns [][]float64) *Model {
	m := &Model{
		Method: method, Embedding: matrix.New(len(g.NodeOfRow), len(columns)), Eigenvalues: values,
		Warnings: slices.Clone(g.Warnings), Neighbors: g.Neighbors, Seed: o.Seed, Digest: g.Digest, Distance: g.Distance,
	}
	for i, node := range g.NodeOfRow {
		for j, column := range columns {
			m.Embedding.Row(i)[j] = float32(column[node])
		}
	}
	return m
}

func (m *Model) addWarning(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

// Marshal returns the model as a safetensors file.
func (m *Model) Marshal() ([]byte, error) {
	var w tensorfile.Writer
	tensorfile.PutRows(&w, "embedding", m.Embedding)
	if m.mds != nil {
		m.mds.writeTensors(&w)
	}
	return w.Bytes(m)
}

// Unmarshal parses a file written by Marshal.
func Unmarshal(data []byte) (*Model, error) {
	var m Model
	r, err := tensorfile.Open(data, &m)
	if err != nil {
		return nil, err
	}
	m.Embedding = tensorfile.GetMatrix(r, "embedding")
	if r.Err() != nil || len(m.Eigenvalues) != m.Embedding.Cols {
		return nil, cmp.Or(r.Err(), errCorrupt)
	}
	switch m.Method {
	case MethodIsomap:
		m.mds, err = readLandmarkMDS(r, m.Embedding)
		if err != nil {
			return nil, err
		}
	case MethodLaplacian, MethodLLE:
	default:
		return nil, fmt.Errorf("the file holds no manifold model: its method is %q", m.Method)
	}
	return &m, nil
}
