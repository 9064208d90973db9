package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/export"
	"github.com/isosweep/isosweep/internal/output"
	"github.com/isosweep/isosweep/ml/bundle"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/formats"
)

// conversion holds the parts in which embed and decode differ. Both stream an input file through a model to an output file.
type conversion struct {
	openInput func(*bundle.Bundle, string, formats.Options) (*bundle.Input, error)
	// getLayout returns the columns of the output.
	getLayout func(*bundle.Bundle) export.RowLayout
	convert   func(context.Context, *bundle.Bundle, []*device.Device, *bundle.Input, *export.RowWriter) error
}

// withConversion makes cmd run the conversion c, with the arguments MODEL and INPUT, --out and the flags for the input's format.
func (a *app) withConversion(cmd *cobra.Command, c conversion) *cobra.Command {
	var outputPath string
	var inputFlags fileFlags
	cmd.Flags().StringVar(&outputPath, "out", "", "`file` to write: .csv, .npy, or - for CSV on standard output")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	inputFlags.addModelInputFlags(cmd)
	cmd.Args = cobra.ExactArgs(2)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inputPath, options, err := inputFlags.resolveInput(args[1])
		if err != nil {
			return err
		}
		model, err := a.openModel(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		input, err := c.openInput(model, inputPath, options)
		if err != nil {
			return asInputError(err)
		}
		defer input.Close()
		layout := c.getLayout(model)
		if idColumn := input.Schema().ID; idColumn != "" {
			layout.TextColumns = []string{idColumn}
		}
		directory := newCommandDirectory(cmd.Name(), outputPath, inputPath)
		stream, err := export.NewRowWriter(directory, filepath.Base(outputPath), layout, a.dataStdout)
		defer stream.Discard()
		if err != nil {
			return err
		}
		devices, err := a.openDevices()
		if err != nil {
			return err
		}
		if err := c.convert(cmd.Context(), model, devices, input, stream); err != nil {
			return asInputError(err)
		}
		a.printWarnings(input.Notices())
		return a.commitStream(stream)
	}
	return cmd
}

// newCommandDirectory returns the directory of outputPath, set up so that the command does not overwrite inputPath or files
// that it did not write.
func newCommandDirectory(command, outputPath, inputPath string) output.Directory {
	return output.Directory{Path: filepath.Dir(outputPath), Flag: "--out", Owner: "isosweep " + command, Inputs: []string{inputPath}}
}

// commitStream finishes the stream's files and prints their paths.
func (a *app) commitStream(stream *export.RowWriter) error {
	if err := stream.Commit(); err != nil || len(stream.Paths) == 0 {
		return err
	}
	a.console.printf("Wrote %d rows to %s.", stream.RowCount, strings.Join(stream.Paths, " and "))
	if stream.UnrelatedPath != "" {
		a.console.warnf("%s is not from this command and is left as it is; it does not describe these rows", stream.UnrelatedPath)
	}
	return nil
}
