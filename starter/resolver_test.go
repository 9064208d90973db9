package starter

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	. "github.com/isosweep/isosweep/internal/testutil"
)

func TestSubmit_RecordsImportedTrialOnce(t *testing.T) {
	ctx := t.Context()
	directory := t.TempDir()
	client, status, _ := openFixtureStudy(t)
	id := status.Results().Trials[0].ID
	Must(client.Tag(ctx, id, "best", false /* move */))
	model := Must(jobstate.FindModel(ctx, client.Store, id))
	blob := Must(client.Store.GetBlob(ctx, model.Manifest.Outputs[catalog.ModelBlob]))
	require.NoError(t, os.WriteFile(filepath.Join(directory, "model.safetensors"), blob, 0o666))
	table := []byte("a,b,c,d,e,f,g,h\n") // The fixture's model takes 8 features.
	for i := range 50 {                  // Any distinct rows without a constant column will do.
		table = fmt.Appendf(table, "%d.5,%d,%d,%d,%d,%d,%d,%d\n", i*i%47, i%2, i%3, i%5, i%7, i%11, i%13, i%17)
	}
	require.NoError(t, os.WriteFile(filepath.Join(directory, "rows.csv"), table, 0o666))
	// The tag, the ID and the file refer to one model. Only a reference to the store imports its key.
	for references, expectedKeys := range map[string][]string{
		"best":                      {model.Key},
		"[best, '" + id + "']":      {model.Key},
		"[best, model.safetensors]": {model.Key},
		"model.safetensors":         nil,
	} {
		text := fmt.Appendf(nil, "dataset: {path: rows.csv}\nmethods: [{model: irae, metric: encoder, encoder: %s}]", references)
		study := Must(config.ParseStudy(filepath.Join(directory, "s.yaml"), text))
		prepared := Must(client.Prepare(ctx, study))
		Must(client.Submit(ctx, prepared))
		assert.Equal(t, expectedKeys, Must(client.Store.GetSubmission(ctx, "s")).ImportedKeys, references)
	}
}
