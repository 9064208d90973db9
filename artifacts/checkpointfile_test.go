package artifacts

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// changingReader returns the number of earlier calls in every byte.
type changingReader struct{ callCount byte }

func (r *changingReader) ReadAt(buffer []byte, _ int64) (int, error) {
	r.callCount++
	return copy(buffer, bytes.Repeat([]byte{r.callCount}, len(buffer))), nil
}

func TestCheckpointFile_RoundTripsAndSkipsBadVersions(t *testing.T) {
	ctx, root := t.Context(), t.TempDir()
	store := Must(Open(ctx, Must(OpenDir(root))))
	path := filepath.Join(t.TempDir(), "checkpoint")
	save := func(step int, state io.ReaderAt, size int64) error {
		return store.SaveCheckpointFrom(ctx, testKey, Checkpoint{Step: step, Target: 9}, state, size)
	}
	state := bytes.Repeat([]byte("line\n"), verifyBufferBytes)
	require.NoError(t, save(1, bytes.NewReader(state), int64(len(state))))
	require.NoError(t, save(2, bytes.NewReader([]byte("second")), 6))
	assert.ErrorIs(t, save(3, &changingReader{}, 6), ErrSourceChanged)
	assert.ErrorIs(t, save(3, bytes.NewReader([]byte("short")), 6), ErrSourceChanged)
	assert.Equal(t, "second", string(Must(store.PeekCheckpoint(ctx, testKey, 9)).State))

	objects := Must(filepath.Glob(filepath.Join(root, "checkpoints", testKey, "*")))
	require.Len(t, objects, 2)
	require.NoError(t, os.Truncate(objects[1], Must(os.Stat(objects[1])).Size()-1))
	checkpoint, warnings, err := store.LoadCheckpointTo(ctx, testKey, 9, path)
	require.NoError(t, err)
	assert.Equal(t, 1, checkpoint.Step)
	assert.Len(t, warnings, 1)
	assert.True(t, bytes.Equal(state, Must(os.ReadFile(path))))

	require.NoError(t, os.Truncate(objects[0], int64(len(state))))
	checkpoint, _, err = store.LoadCheckpointTo(ctx, testKey, 9, path)
	require.NoError(t, err)
	assert.Zero(t, checkpoint.Target)
	assert.NoFileExists(t, path)
}
