package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/build"
)

func (a *app) newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, the operating system, and the SIMD (vector) instructions in use",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			a.warnIfNoSIMD()
			return a.print(fmt.Sprintf("isosweep %s, %s, %s\n", build.GetVersion(), runtime.GOOS, build.GetCPUClass()))
		},
	}
}
