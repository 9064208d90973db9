package home

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/settings"
	. "github.com/isosweep/isosweep/internal/testutil"
)

// createDirectory returns a new directory with the mode and with an empty subdirectory for each entry.
func createDirectory(t *testing.T, name string, mode fs.FileMode, entries ...string) string {
	directory := filepath.Join(t.TempDir(), name)
	err := os.Mkdir(directory, 0o700)
	for _, entry := range entries {
		path := filepath.Join(directory, entry)
		err = errors.Join(err, os.Mkdir(path, 0o700), os.Chmod(path, 0o755))
	}
	require.NoError(t, errors.Join(err, os.Chmod(directory, mode)))
	return directory
}

func assertMode(t *testing.T, path string, expected fs.FileMode) {
	t.Helper()
	assert.Equal(t, expected, Must(os.Stat(path)).Mode()&^fs.ModeDir, path)
}

func assertRejected(t *testing.T, s settings.Settings, expected string) {
	t.Helper()
	_, err := MakePrivate(s)
	assert.ErrorAs(t, err, &config.InputError{})
	assert.ErrorContains(t, err, expected)
	assert.ErrorContains(t, err, "set ISOSWEEP_HOME")
}

func TestMakePrivate_CreatesPrivateHome(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "parent", "home")
	assert.Empty(t, Must(MakePrivate(settings.Settings{Home: directory})))
	assertMode(t, directory, 0o700)
}

func TestMakePrivate_RestrictsExistingHome(t *testing.T) {
	// A home is dedicated to isosweep if it has no other entries, or if its name is .isosweep.
	for _, directory := range []string{
		createDirectory(t, "empty", 0o755),
		createDirectory(t, "used", 0o777, "store", "server.lock", "server.address", "settings.yaml"),
		createDirectory(t, ".isosweep", 0o775, "store", "notes"),
	} {
		assert.Equal(t, []string{directory}, Must(MakePrivate(settings.Settings{Home: directory})))
		assertMode(t, directory, 0o700)
	}
}

func TestMakePrivate_RestrictsOnlyStoreInGeneralDirectory(t *testing.T) {
	userHome := createDirectory(t, "user", 0o755)
	t.Setenv("HOME", userHome)
	project := createDirectory(t, "project", 0o755, "store", "cache", "src")
	for _, directory := range []string{userHome, project} {
		Must(MakePrivate(settings.Settings{Home: directory}))
		assertMode(t, directory, 0o755)
		assertMode(t, filepath.Join(directory, "store"), 0o700)
	}
	assertMode(t, filepath.Join(project, "cache"), 0o755)
}

func TestMakePrivate_RejectsWorldWritableGeneralDirectory(t *testing.T) {
	directory := createDirectory(t, "tmp", 0o777|fs.ModeSticky)
	assertRejected(t, settings.Settings{Home: directory}, "every account can write")
	assertMode(t, directory, 0o777|fs.ModeSticky)
}

func TestMakePrivate_HandlesAnotherAccountsHome(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a directory to another account")
	}
	const otherAccount = 54321
	for _, foreignEntry := range []string{".", "store", "server.lock"} {
		directory := createDirectory(t, "home", 0o777, "store", "server.lock")
		require.NoError(t, os.Chown(filepath.Join(directory, foreignEntry), otherAccount, -1))
		assertRejected(t, settings.Settings{Home: directory}, "belongs to the account 54321")
		assertMode(t, directory, 0o777)

		if foreignEntry == "." { // This is allowed with an external store and Temporal server, as for a container's volume.
			Must(MakePrivate(settings.Settings{Home: directory, TemporalAddress: "temporal:7233", StoreEndpoint: &url.URL{}, StoreCacheSize: 1}))
			assertMode(t, directory, 0o777)
			assertMode(t, filepath.Join(directory, "cache"), 0o700)
		}
	}
}

func TestLoadDashboardToken_IsStableAndPrivate(t *testing.T) {
	directory := t.TempDir()
	tokens := make([]settings.Secret, 8)
	var group sync.WaitGroup
	for i := range tokens {
		group.Go(func() { tokens[i] = Must(LoadDashboardToken(directory)) })
	}
	group.Wait()
	assert.Len(t, slices.Compact(tokens), 1)
	assert.GreaterOrEqual(t, len(tokens[0]), 26, "128 random bits take 26 base32 characters")
	assert.NotEqual(t, tokens[0], Must(LoadDashboardToken(t.TempDir())))
	assertMode(t, filepath.Join(directory, tokenFile), 0o600)
}
