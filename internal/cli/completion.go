package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/artifacts"
)

// completionTimeout limits how long shell completion waits for the store.
const completionTimeout = 2 * time.Second

// addCompletions sets up shell completion of the first argument of cmd and each subcommand, from the placeholder in Use.
func (a *app) addCompletions(cmd *cobra.Command) {
	_, arguments, _ := strings.Cut(cmd.Use, " ")
	first, _, _ := strings.Cut(arguments, " ")
	switch strings.Trim(first, "[]()") {
	case "STUDY.yaml":
		cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	case "NAME", "STUDY":
		cmd.ValidArgsFunction = a.newStoreCompletion((*artifacts.Store).ListStudies)
	case "TRIAL", "RESULT":
		cmd.ValidArgsFunction = a.newStoreCompletion((*artifacts.Store).ListTags)
	}
	for _, child := range cmd.Commands() {
		a.addCompletions(child)
	}
}

func (a *app) newStoreCompletion(listNames func(*artifacts.Store, context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		// Completion cannot display an error. The command reports it when it runs.
		if len(args) == 0 && a.configure(cmd) == nil {
			if store, err := a.openStore(ctx); err == nil {
				names, _ = listNames(store, ctx)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
