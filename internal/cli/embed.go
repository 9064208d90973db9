package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/export"
	"github.com/isosweep/isosweep/ml/bundle"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

func (a *app) newEmbedCommand() *cobra.Command {
	const summary = "Write the embeddings (latent coordinates) of a table, an array, a 10x dataset or a directory of images"
	var skipCheck bool
	cmd := &cobra.Command{
		Use:   "embed MODEL INPUT --out FILE",
		Short: summary,
		Long:  summary + ".\nColumns are matched by name, and row IDs are kept.\n" + modelHelp,
	}
	cmd.Flags().BoolVar(&skipCheck, "no-check", false, "do not warn of rows with a high reconstruction error, which halves the work")
	return a.withConversion(cmd, conversion{
		openInput: (*bundle.Bundle).OpenRows,
		getLayout: func(model *bundle.Bundle) export.RowLayout {
			return export.RowLayout{NumberColumns: model.EmbeddingColumns()}
		},
		convert: func(ctx context.Context, model *bundle.Bundle, devices []*device.Device, in *bundle.Input, out *export.RowWriter) error {
			in.SkipOutlierCheck = skipCheck
			return model.Embed(ctx, devices, in, func(ids []string, embeddings matrix.Dense) error {
				return export.WriteRows(out, ids, embeddings.Data)
			})
		},
	})
}
