package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/export"
	"github.com/isosweep/isosweep/internal/ingest/scaffold"
	"github.com/isosweep/isosweep/ml/datasets"
)

type initFlags struct {
	outputPath, colour string
	force              bool
	input              fileFlags
	request            scaffold.Request
}

func (a *app) newInitCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init [DATA]",
		Short: "Write a commented study file for a table, an array, a 10x dataset, a directory of images or a built-in dataset",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data := cmp.Or(strings.Join(args, ""), catalog.SampleDataset) // DATA is optional.
			return a.writeStudyFile(cmd.Context(), data, flags)
		},
	}
	cmd.Flags().StringVar(&flags.outputPath, "out", "", "`file` to write (default: the data's name with .yaml)")
	cmd.Flags().BoolVar(&flags.force, "force", false, "replace the file if it exists")
	cmd.Flags().StringVar(&flags.request.Label, "label", "", "`column` of class labels, or none")
	cmd.Flags().StringVar(&flags.request.Group, "group", "", "`column` that groups rows; rows with equal values stay in one split")
	cmd.Flags().StringVar(&flags.request.Labels, "labels", "", "`file` with a label for each row of an array, or each barcode")
	cmd.Flags().StringVar(&flags.request.Test, "test", "", "`file` of test rows, or their fraction of all rows (default 0.2)")
	cmd.Flags().StringVar(&flags.request.TestLabels, "test-labels", "", "`file` with a label for each test row")
	cmd.Flags().StringVar(&flags.request.Validation, "validation", "",
		"`file` of validation rows, or their fraction of the training rows (default 0.1)")
	cmd.Flags().StringVar(&flags.request.ValidationLabels, "validation-labels", "", "`file` with a label for each validation row")
	cmd.Flags().StringVar(&flags.request.Missing, "missing", "", "`method` for missing values: median, mean, zero or drop")
	cmd.Flags().StringSliceVar(&flags.request.Preprocess, "preprocess", nil, "`steps` before scaling: normalize_total, log1p or none")
	cmd.Flags().IntVar(&flags.input.options.Image.Height, "size", 0, "`pixels` along each side that images are resized to")
	cmd.Flags().StringVar(&flags.colour, "colour", "", "`mode` that images are converted to: grey or rgb")
	cmd.Flags().IntVar(&flags.input.options.ClassLevel, "class-level", 0,
		"`depth` of the subdirectories that name the classes of images: 1 or 2")
	flags.input.addFormatFlags(cmd)
	return cmd
}

// writeStudyFile writes a study for data, which is a path or the name of a built-in dataset.
func (a *app) writeStudyFile(ctx context.Context, data string, flags initFlags) error {
	_, options, err := flags.input.resolveInput(data)
	if err != nil {
		return err
	}
	options.SettingFormatter = flags.input.formatFlag
	options.Image.Width = options.Image.Height
	options.Image.Channels = map[string]int{"grey": 1, "gray": 1, "rgb": 3}[flags.colour]
	if flags.colour != "" && options.Image.Channels == 0 {
		return config.BadInput("--colour is %q; it must be grey or rgb", flags.colour)
	}
	dataPath, err := filepath.Abs(datasets.ParseFile(data).Path)
	if err != nil {
		return err
	}
	studyPath := cmp.Or(flags.outputPath, config.NameFromPath(strings.TrimSuffix(dataPath, ".gz"))+".yaml")
	if _, err := os.Lstat(studyPath); !errors.Is(err, fs.ErrNotExist) && !flags.force {
		return config.BadInput("%s exists; choose another file with --out, or replace it with --force", studyPath)
	}
	request := flags.request
	request.Data = data
	request.ReadOptions = options
	request.File = studyPath
	inputPaths := []string{dataPath, request.Labels, request.Test, request.TestLabels, request.Validation, request.ValidationLabels}
	if err := export.CheckTarget(studyPath, inputPaths...); err != nil {
		return err
	}
	study, err := scaffold.GenerateStudy(ctx, request)
	if err != nil {
		return asInputError(err)
	}
	a.printWarnings(study.Warnings)
	if err := export.WriteFiles(filepath.Dir(studyPath), map[string][]byte{filepath.Base(studyPath): study.Text}); err != nil {
		return err
	}
	return a.print(fmt.Sprintf("Wrote %s for %s.\nReview it, and then: isosweep run %s\n",
		studyPath, study.Summary, scaffold.QuoteForShell(studyPath)))
}
