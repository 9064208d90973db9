package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/ingest/scaffold"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
)

// fileFlags holds the flags that describe the format of an input file.
type fileFlags struct {
	options         formats.Options
	header, missing string
	// command is the command with these flags. Error messages suggest only flags that it has.
	command *cobra.Command
}

// addFormatFlags adds the flags of every command that reads a user's file.
func (f *fileFlags) addFormatFlags(cmd *cobra.Command) {
	f.command = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.options.ID, "id", "", "`column` that identifies a row")
	flags.StringVar(&f.options.Delimiter, "delimiter", "", "`name` of the cell delimiter: comma, semicolon, tab, pipe or space")
	flags.StringVar(&f.options.Decimal, "decimal", "", "decimal `separator`: point or comma")
	flags.StringVar(&f.header, "header", "", "`line` of the header, from 1, or none")
	flags.StringVar(&f.options.Encoding, "encoding", "", "`name` of the text's encoding (default UTF-8)")
	flags.StringSliceVar(&f.options.Ignore, "ignore", nil, "`columns` to leave out")
	flags.StringSliceVar(&f.options.Columns, "columns", nil, "the numeric `columns`, in order; others are skipped")
	flags.StringVar(&f.options.Summary, "summary", "", "`action` for last rows that total or average the others: drop or keep")
	flags.StringVar(&f.options.Channels, "channels", "",
		"`position` of the channels in an array of images: first or last; none for plain rows")
	flags.Float64Var(&f.options.PixelMax, "pixel-max", 0, "`value` of white in an array of images or in 16-bit image files")
}

// addModelInputFlags adds the flags of a command that runs a model on a file.
func (f *fileFlags) addModelInputFlags(cmd *cobra.Command) {
	f.addFormatFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.missing, "missing", "",
		"with `nan`, a row with a missing value gives NaN instead of an error, unless the study imputes missing values")
	flags.String("device", "", "`device` to compute on: cpu or cuda[:N] (default cpu)")
}

// formatFlag returns the flag that sets a study's key to value, or "" if the command has no such flag.
func (f *fileFlags) formatFlag(key, value string) string {
	name := strings.ReplaceAll(key, "_", "-")
	switch {
	case key == "path":
		return scaffold.QuoteForShell(value)
	case f.command.Flags().Lookup(name) == nil:
		return ""
	}
	return "--" + name + " " + scaffold.QuoteForShell(value)
}

// resolveInput returns the path in an argument, which may end in :ARRAY or :SHEET, and the options to read it with.
func (f *fileFlags) resolveInput(argument string) (string, formats.Options, error) {
	file := datasets.ParseFile(argument)
	options := f.options
	options.Array = file.Array
	options.AllowMissing = f.missing != ""
	options.SettingFormatter = func(key, value string) string {
		switch key {
		case "array":
			return file.Path + ":" + value
		case "missing":
			value = "nan"
		}
		return f.formatFlag(key, value)
	}
	if f.missing != "" && !strings.EqualFold(f.missing, "nan") {
		return "", options, config.BadInput("--missing is %q; it must be nan. To impute values, set missing in the study", f.missing)
	}
	if line, err := strconv.Atoi(f.header); err == nil && line >= -1 {
		options.Header = line
	} else if strings.EqualFold(f.header, "none") {
		options.Header = -1 // The file has no header.
	} else if f.header != "" {
		return "", options, config.BadInput("--header is %q; it must be the number of the header's line, from 1, or none", f.header)
	}
	return file.Path, options, nil
}
