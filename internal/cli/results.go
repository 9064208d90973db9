package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/report"
)

func (a *app) newResultsCommand() *cobra.Command {
	var formatName string
	cmd := &cobra.Command{
		Use:   "results NAME",
		Short: "Print a study's table of scores, also while the study runs",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			format := a.getResultsFormatter(formatName)
			if format == nil {
				return config.BadInput("--format is %q; it must be text, csv, json, markdown or latex", formatName)
			}
			c, err := a.connectWithOptionalTemporal(cmd.Context())
			if err != nil {
				return err
			}
			defer disconnect(c)
			status, err := c.ReadStatus(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.print(format(status.Results()))
		},
	}
	cmd.Flags().StringVar(&formatName, "format", "text", "`name` of the format: text, csv, json, markdown or latex")
	a.addJSONFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	return cmd
}

// getResultsFormatter returns the JSON format under --json, and otherwise the named format, or nil if name is unknown.
func (a *app) getResultsFormatter(name string) report.Formatter {
	if a.jsonOutput {
		name = "json"
	}
	return report.GetFormattersByName()[strings.ToLower(name)]
}
