package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/starter"
)

// The named locations of --from and --to. Any other value is a directory.
const localLocation, teamLocation = "local", "team"

type copyFlags struct {
	from, to   string
	tag, force bool
}

func (a *app) newCopyCommand() *cobra.Command {
	var flags copyFlags
	cmd := &cobra.Command{
		Use:   "copy (STUDY | TAG) (--to LOCATION | --from LOCATION)",
		Short: "Copy a study or a tag, with all its results, between this machine's store and the team's",
		Long: "Copy a study or a tag, with all the results that it depends on. Run it again to finish an interrupted copy.\n" +
			`A LOCATION is "local" (the store in isosweep's home directory), "team" (the store at store.endpoint), or a directory,` + "\n" +
			"such as ./backup. With one flag, the other location is the other of local and team; for a directory, the store in use.",
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&flags.to, "to", "", "`location` to copy to")
	cmd.Flags().StringVar(&flags.from, "from", "", "`location` to copy from")
	cmd.Flags().BoolVar(&flags.tag, "tag", false, "copy the tag, even if a study has the same name")
	cmd.Flags().BoolVar(&flags.force, "force", false, "replace a different study or tag with the same name in the destination")
	cmd.MarkFlagsOneRequired("to", "from")
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		return a.copyStudyOrTag(ctx, args[0], flags)
	})
}

func (a *app) copyStudyOrTag(ctx context.Context, name string, flags copyFlags) (*commandOutput, error) {
	if flags.from == "" {
		flags.from = a.getOppositeLocation(flags.to)
	} else if flags.to == "" {
		flags.to = a.getOppositeLocation(flags.from)
	}
	if flags.from == flags.to {
		return nil, config.BadInput("--from and --to are both %s; give two different locations", flags.to)
	}
	source, _, err := a.openLocation(ctx, flags.from, false /* isDestination */)
	if err != nil {
		return nil, err
	}
	// If name is not a study but is a tag, the tag is copied.
	if _, err := source.Open(ctx, name); err != nil && !flags.tag {
		if tags, _ := source.Store.ListTags(ctx); !slices.Contains(tags, name) || artifacts.IsUnreadable(err) {
			return nil, err
		}
		flags.tag = true
	}
	destination, localOnly, err := a.openLocation(ctx, flags.to, true /* isDestination */)
	if err != nil {
		return nil, err
	}
	defer disconnect(destination)
	kind, copyByName := "study", source.CopyStudy
	if flags.tag {
		kind, copyByName = "tag", source.CopyTag
	}
	lastPrintTime := time.Now()
	printProgress := func(transfer starter.Transfer) {
		if time.Since(lastPrintTime) > progressLogInterval {
			lastPrintTime = time.Now()
			a.console.printf("Copied %s and %s so far.", formatBytes(transfer.Bytes), formatCount(transfer.ResultCount, "result"))
		}
	}
	transfer, err := copyByName(ctx, name, starter.CopyOptions{
		To: destination, Force: flags.force, LocalOnly: localOnly, Progress: printProgress,
	})
	if err != nil {
		return nil, err
	}
	if len(transfer.DifferentKeys) > 0 {
		a.console.warnf("%s keeps its own bytes for %s, such as %.12s, so the last digits of scores may differ there",
			flags.to, formatCount(len(transfer.DifferentKeys), "result"), transfer.DifferentKeys[0])
	}
	text := fmt.Sprintf("Copied %s %s from %s to %s: %s and %s; it had %s already.\n", kind, name, flags.from, flags.to,
		formatCount(transfer.ResultCount, "result"), formatBytes(transfer.Bytes), formatCount(transfer.PresentCount, "result"))
	return &commandOutput{text, map[string]any{kind: name, "from": flags.from, "to": flags.to, "copied": transfer}}, nil
}

// getOppositeLocation returns the default for --from if --to is location, and vice versa.
func (a *app) getOppositeLocation(location string) string {
	if location == localLocation || location != teamLocation && a.settings.StoreEndpoint != nil {
		return teamLocation
	}
	return localLocation
}

// openLocation opens the store at location. For a destination it also connects to Temporal, if a server is running, and
// returns the value for starter.CopyOptions.LocalOnly.
func (a *app) openLocation(ctx context.Context, location string, isDestination bool) (_ *starter.Client, localOnly bool, _ error) {
	locationApp := *a // A copy, whose settings describe the location.
	hasTeamStore := a.settings.StoreEndpoint != nil
	switch {
	case location == teamLocation && !hasTeamStore:
		return nil, false, config.BadInput(
			"the team's store is not set; set ISOSWEEP_STORE_ENDPOINT and its keys, or copy to or from a directory")
	case location == localLocation && hasTeamStore:
		locationApp.settings.StoreEndpoint = nil
		locationApp.settings.TemporalAddress = ""
	case location != localLocation && location != teamLocation:
		store, err := a.openDirectoryStore(ctx, location, isDestination)
		return &starter.Client{Store: store}, true, err
	}
	if isDestination {
		c, err := locationApp.connectWithOptionalTemporal(ctx)
		return c, locationApp.isLocalOnly(), err
	}
	store, err := locationApp.openStore(ctx)
	return &starter.Client{Store: store}, false, err
}

// openDirectoryStore opens the store in the directory at path. If mayCreate is set, path may be missing or empty.
func (a *app) openDirectoryStore(ctx context.Context, path string, mayCreate bool) (*artifacts.Store, error) {
	if !strings.ContainsRune(path, filepath.Separator) || strings.Contains(path, "://") {
		return nil, config.BadInput("a location must be local, team, or a directory's path that contains a slash, such as ./backup")
	}
	if _, err := os.Stat(filepath.Join(path, "format.json")); err != nil {
		if entries, _ := os.ReadDir(path); !mayCreate || len(entries) > 0 {
			return nil, config.BadInput("%s is not a store; give the directory that holds format.json, or for --to a new or empty one", path)
		}
	}
	backend, err := artifacts.OpenDir(path)
	if err != nil {
		return nil, asInputError(err)
	}
	return a.openStoreOn(ctx, backend)
}
