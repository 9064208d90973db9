package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/export"
	"github.com/isosweep/isosweep/ml/bundle"
	"github.com/isosweep/isosweep/ml/device"
)

func (a *app) newDecodeCommand() *cobra.Command {
	const summary = "Reconstruct rows from their embeddings, in the units of the training file"
	return a.withConversion(&cobra.Command{
		Use:   "decode MODEL EMBEDDINGS --out FILE",
		Short: summary,
		Long:  summary + ". Pixel values are from 0 to 1. After normalize_total, rows are normalized counts.\n" + modelHelp,
	}, conversion{
		openInput: (*bundle.Bundle).OpenEmbeddings,
		getLayout: getDecodedLayout,
		convert: func(ctx context.Context, model *bundle.Bundle, devices []*device.Device, in *bundle.Input, out *export.RowWriter) error {
			return model.Decode(ctx, devices, in, func(ids []string, rows []float64) error {
				return writeDecodedRows(model, out, ids, rows)
			})
		},
	})
}

func getDecodedLayout(model *bundle.Bundle) export.RowLayout {
	layout := export.RowLayout{NumberColumns: model.Columns()}
	if image := model.Input.Image; image.Size() > 0 {
		layout.Dims = []int{image.Channels, image.Height, image.Width}
	}
	return layout
}

// writeDecodedRows writes rows as float32, the model's precision. It uses float64 if a column's offset is so large relative
// to the column's range that float32 would lose digits.
func writeDecodedRows(model *bundle.Bundle, out *export.RowWriter, textCells []string, rows []float64) error {
	if model.Model.Scaling.NeedsFloat64() {
		return export.WriteRows(out, textCells, rows)
	}
	return export.WriteRows(out, textCells, export.RoundToFloat32(rows))
}
