// Package linear learns linear embeddings, each of which also defines a Mahalanobis metric. PCA, classical MDS, ICA, LPP and
// NPE are unsupervised; RCA and ITML learn from must-link and cannot-link constraints.
//
// In shapes, n is the number of training rows, d the number of columns, m the embedding dimension, and r the dimension of
// the principal subspace in which a method works. In formulas, X [n, d] is the centred training rows, P is Model.Factor, and
// z is a row's whitened principal components (see subspace).
package linear

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// Model is an affine map from rows [d] to embeddings [m].
type Model struct {
	// Mean [d] is the mean training row.
	Mean []float32 `json:"-"`
	// Projection [m, d] gives embedding = Projection·(x − Mean).
	Projection matrix.Dense `json:"-"`
	// Reconstruction [d, m] gives x ≈ Mean + Reconstruction·embedding; it is the least-squares fit to the training rows.
	Reconstruction matrix.Dense `json:"-"`
	// Factor [rank, d] is P, which has full row rank; the learned metric is A = PᵀP. It equals Projection except for RCA and
	// ITML, whose embedding is the top m principal components of P·x.
	Factor matrix.Dense `json:"-"`
	// Eigenvalues [m] holds each coordinate's variance, or its generalised eigenvalue for LPP and NPE. It is nil for ICA.
	Eigenvalues []float64 `json:"eigenvalues,omitempty"`
	// Iterations counts ICA's fixed-point iterations, or ITML's sweeps over the pairs.
	Iterations int `json:"iterations,omitempty"`
	// Shrinkage is the value that RCA used: Options.Shrinkage, or the result of cross-validation.
	Shrinkage float64 `json:"shrinkage,omitempty"`
	// Constraints describes ITML's fit, and is nil for the other methods.
	Constraints *Constraints `json:"constraints,omitempty"`
	// Warnings are messages for the user about the fit. Their text is stored in the model file.
	Warnings []string `json:"notices,omitempty"`
}

// Constraints reports how well a learned metric satisfies the training pairs.
type Constraints struct {
	// Near is the upper bound on a must-link's squared distance, and Far the lower bound on a cannot-link's.
	Near float64 `json:"near"`
	Far  float64 `json:"far"`
	// Met is the fraction of pairs within their bounds under the learned metric, and MetBefore the fraction under
	// the prior.
	Met       float64 `json:"met"`
	MetBefore float64 `json:"met_before"`
}

// Rank is the rank of P and of A.
func (m *Model) Rank() int { return m.Factor.Len() }

// Mahalanobis returns A = PᵀP [d, d]. For large d, use Factor, which defines the same metric in far less memory.
func (m *Model) Mahalanobis() matrix.Dense {
	columns := transpose(m.Factor)
	a := matrix.New(m.Factor.Cols, m.Factor.Cols)
	for i := range a.Cols {
		for j := range i + 1 {
			var sum float64
			for k, v := range columns.Row(i) {
				sum += float64(v) * float64(columns.Row(j)[k])
			}
			a.Row(i)[j], a.Row(j)[i] = float32(sum), float32(sum)
		}
	}
	return a
}

func transpose(m matrix.Dense) matrix.Dense {
	out := matrix.New(m.Cols, m.Len())
	for i := range m.Len() {
		for j, v := range m.Row(i) {
			out.Data[j*out.Cols+i] = v
		}
	}
	return out
}

// Marshal returns the model as a safetensors file. In PyTorch, the embeddings are (x - mean) @ projection.T. The tensor
// "factor" is written only if it differs from "projection".
func (m *Model) Marshal() ([]byte, error) {
	var w tensorfile.Writer
	tensorfile.Put(&w, "mean", m.Mean, len(m.Mean))
	tensorfile.PutRows(&w, "projection", m.Projection)
	tensorfile.PutRows(&w, "reconstruction", m.Reconstruction)
	metadata := fileMetadata{Model: m, HasFactor: !slices.Equal(m.Factor.Data, m.Projection.Data)}
	if metadata.HasFactor {
		tensorfile.PutRows(&w, "factor", m.Factor)
	}
	return w.Bytes(metadata)
}

// fileMetadata is the JSON metadata of a model file.
type fileMetadata struct {
	*Model
	// HasFactor reports whether the file has the tensor "factor".
	HasFactor bool `json:"factor"`
}

// Unmarshal parses a file written by Marshal.
func Unmarshal(data []byte) (*Model, error) {
	m := &Model{}
	metadata := fileMetadata{Model: m}
	r, err := tensorfile.Open(data, &metadata)
	if err != nil {
		return nil, err
	}
	m.Mean, _ = tensorfile.Get[float32](r, "mean")
	m.Projection = tensorfile.GetMatrix(r, "projection")
	m.Reconstruction = tensorfile.GetMatrix(r, "reconstruction")
	m.Factor = m.Projection
	if metadata.HasFactor {
		m.Factor = tensorfile.GetMatrix(r, "factor")
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	if d := len(m.Mean); m.Projection.Cols != d || m.Factor.Cols != d || m.Reconstruction.Len() != d ||
		m.Reconstruction.Cols != m.Projection.Len() {
		return nil, fmt.Errorf("the linear model file is corrupt: its tensor shapes do not match its mean of %d columns", d)
	}
	return m, nil
}
