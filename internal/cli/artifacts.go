package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/inventory"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

func (a *app) newArtifactsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "artifacts",
		Short: "List, trace, tag, verify, copy and remove stored results",
		Long: "List, trace, tag, verify, copy and remove stored results.\n" +
			"A result is the output of one step, such as a fitted model or its scores. Its manifest records how it was computed,\n" +
			"and its blobs are its files.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.newListCommand(), a.newShowCommand(), a.newLineageCommand(), a.newTagCommand(),
		a.newVerifyCommand(), a.newRemoveCommand(), a.newGCCommand(), a.newCopyCommand())
	return cmd
}

// resultHelp explains the argument that show and lineage share.
const resultHelp = "RESULT is a tag, or the first 6 or more digits of a result's ID or of a model's digest."

// artifactIndex holds a store's results, with their studies, tags and sizes.
type artifactIndex struct {
	inventory.Index
	client *starter.Client
	// blobs holds every stored blob, by digest.
	blobs map[string]artifacts.Object
}

func (a *app) readArtifactIndex(ctx context.Context) (index artifactIndex, _ error) {
	store, err := a.openStore(ctx)
	if err != nil {
		return index, err
	}
	index.client = &starter.Client{Store: store}
	index.Index, err = inventory.ReadIndex(ctx, store, nil /* previous */)
	if err != nil {
		return index, err
	}
	index.blobs, err = store.ListBlobsByDigest(ctx)
	if err != nil {
		return index, err
	}
	index.AddSizes(index.blobs)
	_, err = a.forEachStudy(ctx, index.client, func(_ *starter.Run, status starter.Status) error {
		index.AddStudy(status.Submission, status.Plan, report.ListJobLabels(status.Plan, status.Results().Trials))
		return nil
	})
	if err != nil {
		return index, err
	}
	return index, index.AddTags(ctx, store)
}

// findArtifact reads the index and returns the result that reference identifies; see resultHelp.
func (a *app) findArtifact(ctx context.Context, reference string) (artifactIndex, *inventory.Artifact, error) {
	index, err := a.readArtifactIndex(ctx)
	if err != nil {
		return index, nil, err
	}
	id, err := jobstate.ResolveID(ctx, index.client.Store, reference)
	if err != nil {
		return index, nil, err
	}
	artifact, err := index.FindArtifact(id)
	return index, artifact, err
}
