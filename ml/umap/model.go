// Package umap implements Uniform Manifold Approximation and Projection (McInnes, Healy and Melville, 2018). Results are
// bit-identical for equal rows, options and seed.
package umap

import (
	"errors"
	"fmt"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// Options are the settings of a fit.
type Options struct {
	Dimensions int `json:"dimensions"`
	// Neighbors is the size of a row's neighbourhood, including the row itself. 15 is typical.
	Neighbors int `json:"neighbors"`
	// MinDist, in [0, 1], is the distance below which embeddings count as fully similar. 0.1 is typical.
	MinDist float64 `json:"min_dist"`
	// Epochs of 0 means 500 for up to 10,000 distinct rows, and 200 for more.
	Epochs int `json:"epochs"`
	Seed   int `json:"seed"`
	// Distance is the distance between rows.
	Distance neighbors.Distance `json:"distance,omitempty"`
}

func (o Options) validate() error {
	switch {
	case o.Dimensions < 1:
		return fmt.Errorf("UMAP's dimensions is %d, and must be at least 1", o.Dimensions)
	case o.Neighbors < 2:
		return fmt.Errorf("UMAP's neighbors is %d, and must be at least 2, because it includes the row itself; 15 is typical", o.Neighbors)
	case !(o.MinDist >= 0 && o.MinDist <= 1):
		return fmt.Errorf("UMAP's min_dist is %g, and must be from 0 to 1; 0.1 is typical", o.MinDist)
	case o.Epochs < 0:
		return fmt.Errorf("UMAP's epochs is %d, and must be positive, or 0 to choose by the number of rows", o.Epochs)
	}
	return nil
}

// Model is a fitted embedding.
type Model struct {
	// Embedding [n, Dimensions] holds the embedding of each training row, in input order.
	Embedding matrix.Dense `json:"-"`
	// Warnings describe properties of the rows that affect how to interpret the embedding. Their text is stored in the model
	// file.
	Warnings []string `json:"notices"`
	// Options are the effective options: Epochs is resolved, and Neighbors is at most the number of distinct rows.
	Options Options `json:"options"`
	// Digest identifies the training rows.
	Digest string `json:"digest"`
}

// Marshal returns the model as a safetensors file.
func (m *Model) Marshal() ([]byte, error) {
	var w tensorfile.Writer
	tensorfile.PutRows(&w, "embedding", m.Embedding)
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
	return &m, errors.Join(r.Err(), m.Options.validate())
}
