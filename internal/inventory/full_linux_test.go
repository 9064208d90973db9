package inventory

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	. "github.com/isosweep/isosweep/internal/testutil"
)

func TestFullDisk_AllowsCancelRemoveAndGC(t *testing.T) {
	disk := MountSmallDisk(t, 1<<20)
	root := filepath.Join(disk, "store")
	s := openTestStore(t, Must(artifacts.OpenDir(root)))
	s.runStudy("kept", 1)
	s.runStudy("large", 2, 3)
	tag := s.tagTrial("best", 2)
	require.NoError(t, os.Remove(filepath.Join(root, "format.json"))) // Open must succeed although it cannot rewrite this.

	FillDisk(t, disk)
	s = openTestStore(t, Must(artifacts.OpenDir(root)))
	require.NoError(t, s.CancelSubmission(s.ctx, "large", 1))
	assert.True(t, Must(s.IsCancelled(s.ctx, "large", 1)), "submission 1 is cancelled")
	assert.False(t, Must(s.IsCancelled(s.ctx, "large", 2)), "a later submission is not cancelled")
	s.removeStudy("large")
	FillDisk(t, disk)
	require.NoError(t, s.PutTag(s.ctx, artifacts.Tag{Name: tag.Name, Number: tag.Number + 1, Removed: true}))
	FillDisk(t, disk)
	assertOnlyKeptStudyRemains(t, s)
}
