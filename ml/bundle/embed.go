package bundle

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/models"
)

const (
	// A row is an outlier if its reconstruction error exceeds both outlierFactor × ReconstructionErrorP99 and maxRoundingError.
	outlierFactor, maxRoundingError = 4, 1e-9
	// rowsPerDevice is the minimum number of rows that each device evaluates between two calls of emit.
	rowsPerDevice = 4 * models.BlockRows
	// nonParametricBatchValueCount is a non-parametric model's batch size in values. It is large because each batch rebuilds
	// the neighbor index of the training rows.
	nonParametricBatchValueCount = 32 << 20
	// maxDecodedValueCount is the maximum number of output values that Decode holds at once.
	maxDecodedValueCount = 4 << 20
)

// EmitFunc receives a batch of results, one row each. ids is nil if the input has no ID column.
// Both arguments are valid only during the call.
type EmitFunc = func(ids []string, results matrix.Dense) error

// Embed calls emit with the embeddings of an input from OpenRows, batch by batch in file order.
// A parametric model runs on all devices concurrently, and a non-parametric one on the first.
func (b *Bundle) Embed(ctx context.Context, devices []*device.Device, in *Input, emit EmitFunc) error {
	if b.Model.NonParametric != nil {
		return b.embedNonParametric(ctx, devices[0], in, emit)
	}
	build := models.BuildRoundTrip(b.Model.Parametric)
	if in.SkipOutlierCheck || b.inputBundle != nil {
		build = b.Model.Parametric.Encoder().BuildForward
	}
	pool, err := newProgramPool(devices, build)
	if err != nil {
		return err
	}
	defer pool.close()
	outlierThreshold := max(outlierFactor*b.ReconstructionErrorP99, maxRoundingError)
	var rowCount, outlierCount int
	var firstOutlier string
	err = in.forEachBatch(ctx, rowsPerDevice*len(devices)*b.Width, func(rowBatch batch) error {
		embeddings := matrix.New(rowBatch.rows.Len(), b.Model.Latent)
		squaredErrors := matrix.New(rowBatch.rows.Len(), 1)
		if err := pool.run(ctx, rowBatch.rows, embeddings, squaredErrors); err != nil {
			return err
		}
		for _, i := range rowBatch.incompleteRows {
			squaredErrors.Data[i] = 0
		}
		for i, squaredError := range squaredErrors.Data {
			if b.ReconstructionErrorP99 > 0 && !(float64(squaredError) <= outlierThreshold) {
				if outlierCount == 0 {
					firstOutlier = in.formatRowName(rowBatch, i)
				}
				outlierCount++
			}
		}
		rowCount += embeddings.Len()
		return in.emitResults(rowBatch, embeddings, emit)
	})
	if outlierCount > 0 {
		in.addWarning("%d of %d rows reconstruct over %d times worse than the 99th percentile of the training rows, "+
			"so their embeddings may be unreliable; the first is %s", outlierCount, rowCount, outlierFactor, firstOutlier)
	}
	return err
}

// embedNonParametric is Embed for a model without a decoder.
func (b *Bundle) embedNonParametric(ctx context.Context, d *device.Device, in *Input, emit EmitFunc) error {
	return in.forEachBatch(ctx, nonParametricBatchValueCount, func(rowBatch batch) error {
		embeddings, err := b.encode(ctx, d, b.Model, rowBatch.rows)
		if err != nil {
			return err
		}
		return in.emitResults(rowBatch, embeddings, emit)
	})
}

// Decode calls emit with the reconstructions of an input from OpenEmbeddings, batch by batch as Embed does. Table rows are
// in the training file's units, or normalized if the study normalized their totals. Images are channel-major, from 0 to 1.
func (b *Bundle) Decode(ctx context.Context, devices []*device.Device, in *Input, emit func(ids []string, rows []float64) error) error {
	if err := b.requireDecoder(); err != nil {
		return err
	}
	pool, err := newProgramPool(devices, b.Model.Parametric.Decoder().BuildForward)
	if err != nil {
		return err
	}
	defer pool.close()
	var values []float64
	buffer := matrix.New(max(1, maxDecodedValueCount/b.Width), b.Width)
	return in.forEachBatch(ctx, anyBatchSize, func(inputBatch batch) error {
		for first := 0; first < len(inputBatch.lines); first += buffer.Len() {
			rowBatch := inputBatch.slice(first, min(first+buffer.Len(), len(inputBatch.lines)))
			rows := buffer.Slice(0, len(rowBatch.lines))
			if err := pool.run(ctx, rowBatch.rows, rows); err != nil {
				return err
			}
			err := in.emitResults(rowBatch, rows, func(ids []string, rows matrix.Dense) error {
				values = b.restoreUnits(values[:0], rows)
				if index := slices.IndexFunc(values, func(v float64) bool { return math.Abs(v) > math.MaxFloat32 }); index >= 0 {
					return in.newOverflowError(rowBatch.lines[index/b.Width])
				}
				return emit(ids, values)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// restoreUnits returns decoded rows in the training file's units, as far as the preprocessing has an inverse. It reuses buffer,
// which must be empty.
func (b *Bundle) restoreUnits(buffer []float64, rows matrix.Dense) []float64 {
	values := b.Model.Scaling.Undo(buffer, rows)
	b.Model.Scaling.Preprocessing.Undo(values)
	return values
}

// slice returns the rows [from, to) of a batch whose rows are a matrix.Dense.
func (b batch) slice(from, to int) batch {
	rowBatch := batch{rows: b.rows.(matrix.Dense).Slice(from, to), lines: b.lines[from:to]}
	if len(b.ids) > 0 {
		rowBatch.ids = b.ids[from:to]
	}
	for _, i := range b.incompleteRows {
		if i >= from && i < to {
			rowBatch.incompleteRows = append(rowBatch.incompleteRows, i-from)
		}
	}
	return rowBatch
}

// emitResults returns an error if a result is not finite. Otherwise it sets the results of incomplete rows to NaN and calls emit.
func (in *Input) emitResults(rowBatch batch, results matrix.Dense, emit EmitFunc) error {
	if !results.Finite() {
		index := slices.IndexFunc(results.Data, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) })
		return in.newOverflowError(rowBatch.lines[index/results.Cols])
	}
	for _, i := range rowBatch.incompleteRows {
		for j := range results.Row(i) {
			results.Row(i)[j] = float32(math.NaN())
		}
	}
	return emit(rowBatch.ids, results)
}

func (in *Input) newOverflowError(line int32) error {
	return fmt.Errorf("%s: its values are too large for the model, whose result is not finite", in.formatPosition(line))
}

// formatRowName returns the quoted ID of row i, or its position in the file if the input has no IDs.
func (in *Input) formatRowName(rowBatch batch, i int) string {
	if len(rowBatch.ids) > 0 {
		return fmt.Sprintf("%q", rowBatch.ids[i])
	}
	return in.formatPosition(rowBatch.lines[i])
}
