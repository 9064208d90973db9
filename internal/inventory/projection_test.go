package inventory

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

// Another release has another version of the projection step, and so another key. gc, verify and copy must still reach
// its result from a tag, and FindProjection must skip a projection of outdated embeddings.
func TestTag_ReachesProjectionOfAnotherVersion(t *testing.T) {
	for _, versionOffset := range []int{-1, 0, 1} {
		t.Run(fmt.Sprint("offset ", versionOffset), func(t *testing.T) {
			source, destination := newTestStore(t), newTestStore(t)
			publish := func(s step.Step, inputs map[string]string, embeddings string) {
				manifest := artifacts.Manifest{Key: s.Key(), Generation: 1, Step: s.JSON(), Inputs: inputs}
				require.NoError(t, source.Publish(t.Context(), manifest, map[string][]byte{catalog.EmbeddingsBlob: []byte(embeddings)}))
			}
			fit := step.Step{Kind: catalog.FitKind, Params: map[string]any{"latent": step.MaxPlottedLatent + 1}}
			score := step.Step{Kind: catalog.ScoreKind, Inputs: map[string]string{catalog.FitKind: fit.Key()}}
			projection := step.NewProjection(score.Key())
			projection.Version += versionOffset
			outdated := projection
			outdated.Version += 10 // Any other version gives it a different key.
			embeddingsInput := jobstate.InputName(catalog.ScoreKind, catalog.EmbeddingsBlob)
			publish(fit, nil, "fit")
			publish(score, nil, "embeddings")
			publish(projection, map[string]string{embeddingsInput: artifacts.Digest([]byte("embeddings"))}, "projected")
			publish(outdated, map[string]string{embeddingsInput: artifacts.Digest([]byte("before a rebuild"))}, "outdated")
			tag := artifacts.Tag{Name: "best", Trial: score.Key(), Number: 1}
			require.NoError(t, source.PutTag(t.Context(), tag))

			assert.Empty(t, Must(collectGarbage(t.Context(), source.Store, realRun)), "objects that gc deleted")
			assert.Equal(t, 4, Must(Verify(t.Context(), source.Store, tag.Name, keepCheckpoints)).ManifestCount, "all four manifests are reachable")
			Must((&Copier{From: source.Store, To: destination.Store}).CopyTag(t.Context(), tag, func(CopyStats) error { return nil }))
			trial := Must(jobstate.FindTrial(t.Context(), destination.Store, score.Key()))
			digest := Must(FindProjection(t.Context(), destination.Store, trial))
			assert.Equal(t, "projected", string(Must(destination.GetBlob(t.Context(), digest))), "the copied projection")
		})
	}
}
