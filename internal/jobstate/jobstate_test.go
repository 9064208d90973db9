package jobstate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

func TestLookup_InvalidatesFitWhoseInputWasRebuilt(t *testing.T) {
	ctx := t.Context()
	store := Must(artifacts.Open(ctx, Must(artifacts.OpenDir(t.TempDir()))))
	input := step.Step{Kind: catalog.ScoreKind}
	fit := step.Step{Kind: catalog.FitKind, Inputs: map[string]string{catalog.InputKey: input.Key()}}
	original, rebuilt := artifacts.Digest([]byte("original")), artifacts.Digest([]byte("rebuilt"))
	require.NoError(t, store.PutManifest(ctx, artifacts.Manifest{
		Key: fit.Key(), Generation: 1, Step: fit.JSON(),
		Inputs: map[string]string{InputName(catalog.InputKey, catalog.EmbeddingsBlob): original},
	}))
	isDoneWithInput := func(generation int, digest string) bool {
		require.NoError(t, store.PutManifest(ctx, artifacts.Manifest{
			Key: input.Key(), Generation: generation, Step: input.JSON(), Outputs: map[string]string{catalog.EmbeddingsBlob: digest},
		}))
		return Must(Lookup(ctx, store, step.Job{Steps: []step.Step{fit}}, false)).Done
	}
	assert.True(t, isDoneWithInput(1, original))
	assert.False(t, isDoneWithInput(2, rebuilt))
}
