package autoencoder

import (
	"context"

	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
)

// FeatureLoss is the loss term weight · mean |φ(x̂) − φ(x)|² / V: the error of the reconstruction x̂ of a row x, measured in
// the features of a frozen network φ. V is the total variance of φ over the training rows.
type FeatureLoss struct {
	network nets.Frozen
	// scale is weight / V.
	scale float64
	// targets [n, features] holds φ(x) for each training row.
	targets matrix.Dense
}

// NewFeatureLoss computes the features of the training rows once, on the device d.
func NewFeatureLoss(ctx context.Context, d *device.Device, network nets.Frozen, rows matrix.Rows, weight float64) (*FeatureLoss, error) {
	targets, err := network.Features(ctx, d, rows)
	if err != nil {
		return nil, err
	}
	variance := computeTotalVariance(targets)
	if variance == 0 {
		variance = 1
	}
	return &FeatureLoss{network: network, scale: weight / variance, targets: targets}, nil
}

// WithRows returns the loss for other rows. V remains that of the training rows.
func (l FeatureLoss) WithRows(ctx context.Context, d *device.Device, rows matrix.Rows) (_ *FeatureLoss, err error) {
	l.targets, err = l.network.Features(ctx, d, rows)
	return &l, err
}

// buildLoss takes a batch's reconstructions [n, d] and its rows of targets.
func (l *FeatureLoss) buildLoss(decoded, targets *Node) *Node {
	features, _ := l.network.Apply(nil, decoded)
	return MulScalar(ReduceAllMean(ReduceSum(Square(Sub(features, targets)), 1)), l.scale)
}
