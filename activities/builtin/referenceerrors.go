package builtin

import (
	"context"
	"fmt"
	"math"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/step"
)

// The reference PCA is fitted on a sample of the training rows with at most this many rows and values. That bounds its cost,
// and makes it slightly worse than a PCA of all rows.
const maxReferenceRows, maxReferenceValues = 2000, 1 << 23

// recordReferenceErrors records the errors that an autoencoder's test mse is compared with. A worker computes them once for all
// trials with the same rows and latent size.
func (s *stepRun) recordReferenceErrors(ctx context.Context, data *datasets.Dataset, latent int) error {
	key := fmt.Sprintln(s.datasetDigest, s.Inputs[catalog.InputKey], latent)
	values, err := s.resources.referenceErrors.Get(key, func() (map[string]float64, error) {
		return computeReferenceErrors(ctx, s.Device, data.Train.Rows, data.Test.Rows, latent)
	})
	for name, value := range values {
		s.SetValue(name, value)
	}
	return err
}

// computeReferenceErrors returns step.MeanMSEValue, and step.PCAMSEValue if trainingRows have a PCA with latent dimensions.
func computeReferenceErrors(
	ctx context.Context, d *device.Device, trainingRows, testRows matrix.Rows, latent int,
) (map[string]float64, error) {
	width := trainingRows.Width()
	mean, row := matrix.Mean(trainingRows), make([]float32, width)
	sum := 0.0
	for i := range testRows.Len() {
		testRows.CopyRow(row, i)
		sum += matrix.SquaredDistance(row, mean)
	}
	values := map[string]float64{step.MeanMSEValue: sum / float64(testRows.Len()*width)}

	sample := matrix.Gather(trainingRows, sampleIndices(trainingRows.Len(), min(maxReferenceRows, maxReferenceValues/width)))
	projection, err := linear.PCA(ctx, d, sample, linear.Options{Dimensions: latent})
	if err != nil { // The sample's rank is below latent, which an autoencoder allows.
		return values, ctx.Err()
	}
	model := models.Model{Parametric: projection, Width: width}
	embeddings, err := model.Encode(ctx, d, nil, testRows)
	if err != nil {
		return nil, err
	}
	rowErrors, err := model.ComputeReconstructionErrors(ctx, d, testRows, embeddings)
	if mse := computeMean(rowErrors); mse <= math.MaxFloat32 { // JSON has no infinity.
		values[step.PCAMSEValue] = mse
	}
	return values, err
}

func computeMean(values []float32) float64 {
	return float64(matrix.Mean(matrix.Dense{Cols: 1, Data: values})[0])
}
