package cli

import (
	"context"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/report"
)

// commandOutput is a command's result, as text and as the document that --json prints.
type commandOutput struct {
	text     string
	document any
}

// addJSONFlag adds --json, which sets a.jsonOutput.
func (a *app) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.jsonOutput, "json", false, "print one JSON document instead of text")
}

// withJSONFlag adds --json to cmd, and makes cmd call run and print its output. If run returns both an output and an
// error, the output is printed and the command fails.
func (a *app) withJSONFlag(cmd *cobra.Command, run func(ctx context.Context, args []string) (*commandOutput, error)) *cobra.Command {
	a.addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		output, runErr := run(cmd.Context(), args)
		if output == nil {
			return runErr
		}
		if err := a.printOutput(*output); err != nil {
			return err
		}
		return runErr
	}
	return cmd
}

// printOutput prints the form of output that --json selects.
func (a *app) printOutput(output commandOutput) error {
	if a.jsonOutput {
		return a.print(report.FormatJSON(output.document))
	}
	return a.print(output.text)
}

// print erases the progress lines and writes text to standard output.
func (a *app) print(text string) error {
	a.console.setLiveLines(nil)
	_, err := io.WriteString(a.stdout, text)
	return err
}

func (a *app) printWarning(text string) { a.console.warnf("%s", text) }

func (a *app) printWarnings(texts []string) {
	for _, text := range texts {
		a.printWarning(text)
	}
}

// Phrases that the legends of several tables share.
const (
	stepKindsHelp  = "data loads the dataset, fit trains a model, score evaluates it"
	trialLabelHelp = "for a trial: model, metric, m (latent dimensions), parameters and seed"
)

func formatBytes(byteCount int64) string { return humanize.Bytes(uint64(byteCount)) }

// formatCount returns count with the singular or the plural of noun, as in "2 results".
func formatCount(count int, noun string) string { return english.Plural(count, noun, "") }

// formatLocalTime returns "" for the zero time.
func formatLocalTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}
