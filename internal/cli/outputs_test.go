package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
)

func TestLoadOrDrawFigures_ReusesOnlyMatchingCache(t *testing.T) {
	storeDirectory := t.TempDir()
	require.NoError(t, os.CopyFS(storeDirectory, os.DirFS("../../cmd/isosweep/testdata/format1/store")))
	store := testutil.Must(artifacts.Open(t.Context(), testutil.Must(artifacts.OpenDir(storeDirectory))))
	run := testutil.Must((&starter.Client{Store: store}).Open(t.Context(), "old"))
	status := testutil.Must(run.Status(t.Context()))
	cachePath := filepath.Join(t.TempDir(), figureCacheFile)
	load := func(store *artifacts.Store) drawnFigures {
		return testutil.Must(loadOrDrawFigures(t.Context(), store, status, cachePath))
	}

	drawn := load(store)
	require.Contains(t, string(drawn.JSON), `"id":"latent-2d"`)
	require.NotEmpty(t, drawn.LatentPNG)
	assert.Equal(t, drawn, load(nil), "a cache hit needs no store")

	require.NoError(t, os.Truncate(cachePath, 1000))
	assert.Equal(t, drawn, load(store), "a truncated cache file is a miss")

	status.Jobs[status.Plan.Trials[0].Job] = starter.JobStatus{State: starter.Pending}
	assert.NotContains(t, string(drawn.JSON), `"missing":"not run"`)
	assert.Contains(t, string(load(store).JSON), `"missing":"not run"`, "a changed job state is a miss")
}
