package linear

import (
	"context"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

// mdsMaxDualRows is the row count up to which MDS decomposes XXᵀ [n, n] even if XᵀX [d, d] is smaller.
const mdsMaxDualRows = 128

// PCA projects on the m orthonormal directions of greatest variance.
func PCA(ctx context.Context, d *device.Device, rows matrix.Rows, options Options) (*Model, error) {
	return fitInSubspace(ctx, d, rows, options, options.Dimensions, dualOnlyIfWide, buildPrincipalModel)
}

// MDS is classical multidimensional scaling of the Euclidean distances. With E the squared distances and H the centring
// matrix, the embeddings are V·Λ^(1/2), for the leading eigenpairs (Λ, V) of B = −½·HEH = XXᵀ. Gower's out-of-sample formula
// reduces to the projection Λ^(-1/2)·VᵀX. When B is large, the same projection is computed from XᵀX. The result equals
// PCA's.
func MDS(ctx context.Context, d *device.Device, rows matrix.Rows, options Options) (*Model, error) {
	return fitInSubspace(ctx, d, rows, options, options.Dimensions, mdsMaxDualRows, buildPrincipalModel)
}

func buildPrincipalModel(s *subspace) (*Model, error) {
	model, err := s.buildModel(s.scaleMatrix(1), len(s.variances))
	if err != nil {
		return nil, err
	}
	model.Eigenvalues = s.variances
	return model, nil
}
