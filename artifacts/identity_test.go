package artifacts

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

func TestEnsureID_ReturnsOneIDPerStore(t *testing.T) {
	getID := func(directory string) string {
		store := Must(Open(t.Context(), Must(OpenDir(directory))))
		return Must(store.EnsureID(t.Context()))
	}
	directory := t.TempDir()
	ids := make([]string, 8)
	var clients sync.WaitGroup
	for i := range ids {
		clients.Go(func() { ids[i] = getID(directory) })
	}
	clients.Wait()
	assert.Len(t, slices.Compact(ids), 1)
	assert.NotEqual(t, ids[0], getID(t.TempDir()))

	require.NoError(t, os.WriteFile(filepath.Join(directory, "id.json"), []byte("corrupt"), 0o666))
	replacement := getID(directory)
	assert.NotEmpty(t, replacement)
	assert.Equal(t, replacement, getID(directory))
}
