package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/export"
)

func (a *app) newExportCommand() *cobra.Command {
	const summary = "Write a trial's model and embeddings to a self-contained directory"
	var outputDirectory string
	cmd := &cobra.Command{
		Use:   "export TRIAL --out DIR",
		Short: summary,
		Long:  summary + ".\nTRIAL is a trial's ID or a tag. --json prints the contents of the export's model.json.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&outputDirectory, "out", "", "`directory` for the files")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		store, err := a.openStore(ctx)
		if err != nil {
			return nil, err
		}
		metadata, err := export.WriteTrial(ctx, store, args[0], outputDirectory)
		if err != nil {
			return nil, err
		}
		return &commandOutput{fmt.Sprintf("Exported trial %s to %s.\n", metadata.ID, outputDirectory), metadata}, nil
	})
}
