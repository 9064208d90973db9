package cli

import (
	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/report"
)

func (a *app) newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print a JSON Schema of study files, for an editor",
		Example: "  isosweep schema > study.schema.json\n  # Then start a study with:  # yaml-language-server: $schema=study.schema.json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.print(report.FormatJSON(config.BuildStudySchema())) },
	}
}
