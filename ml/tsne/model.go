// Package tsne implements t-distributed Stochastic Neighbour Embedding (van der Maaten and Hinton, 2008) with the Barnes-Hut
// approximation (van der Maaten, 2014). Results are bit-identical for equal rows, options and seed.
//
// In formulas, yᵢ is the embedding of row i, which the code calls its position. pᵢⱼ is the affinity of rows i and j,
// wᵢⱼ = 1/(1 + |yᵢ − yⱼ|²) is the kernel, and Z is the sum of wᵢⱼ over all i ≠ j. A fit minimises the
// Kullback-Leibler (KL) divergence Σ pᵢⱼ·log(pᵢⱼ·Z/wᵢⱼ).
package tsne

import (
	"errors"
	"fmt"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// MaxDimensions is the largest Options.Dimensions. The cost of the Barnes-Hut approximation grows exponentially with it.
const MaxDimensions = 3

// Options are the settings of a fit.
type Options struct {
	// Dimensions is the latent size, from 1 to MaxDimensions.
	Dimensions int `json:"dimensions"`
	// Perplexity is the effective number of neighbours of a row. It is at least 1, and 30 is typical.
	Perplexity float64 `json:"perplexity"`
	Seed       int     `json:"seed"`
	// Distance is the distance between rows.
	Distance neighbors.Distance `json:"distance,omitempty"`
}

// Validate returns an error if an option is out of range.
func (o Options) Validate() error {
	if o.Dimensions < 1 || o.Dimensions > MaxDimensions {
		return fmt.Errorf("latent is %d, and t-SNE needs a value from 1 to %d; use umap for more dimensions", o.Dimensions, MaxDimensions)
	}
	if !(o.Perplexity >= 1) {
		return fmt.Errorf("perplexity is %g, and must be at least 1; 30 is typical", o.Perplexity)
	}
	return nil
}

// Model is a fitted embedding.
type Model struct {
	// Embedding [n, Dimensions] holds the embedding of each training row, in input order.
	Embedding matrix.Dense `json:"-"`
	// Divergence is the KL divergence of Embedding in nats, with the Barnes-Hut approximation of Z.
	Divergence float64 `json:"kl_divergence"`
	// Warnings describe properties of the rows that affect how to interpret the embedding.
	Warnings []string `json:"notices"`
	// Options are the effective options: Perplexity is lowered if there are too few distinct rows for it.
	Options Options `json:"options"`
	// Digest identifies the training rows.
	Digest string `json:"digest"`
}

// Marshal returns the model as a safetensors file.
func (m *Model) Marshal() ([]byte, error) {
	var writer tensorfile.Writer
	tensorfile.PutRows(&writer, "embedding", m.Embedding)
	return writer.Bytes(m)
}

// Unmarshal parses a file written by Marshal.
func Unmarshal(data []byte) (*Model, error) {
	var model Model
	reader, err := tensorfile.Open(data, &model)
	if err != nil {
		return nil, err
	}
	model.Embedding = tensorfile.GetMatrix(reader, "embedding")
	if err := errors.Join(reader.Err(), model.Options.Validate()); err != nil {
		return nil, err
	}
	if model.Embedding.Cols != model.Options.Dimensions {
		return nil, fmt.Errorf("the t-SNE model file is corrupt: its embedding has %d columns, but its dimensions is %d",
			model.Embedding.Cols, model.Options.Dimensions)
	}
	return &model, nil
}
