// Package home keeps the home, which is the directory of isosweep's local state (ISOSWEEP_HOME), private to one account.
package home

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/settings"
)

// MakePrivate creates the home with mode 0700, or removes other accounts' access to an existing one. It returns the
// existing directories whose mode it changed.
//
// A home that also serves another purpose, such as the user's own home directory, keeps its mode, and only the
// subdirectories that hold data become private. A home that other accounts control is an InputError, unless both the
// store and Temporal are external servers, in which case it holds no state that accounts could disagree about.
func MakePrivate(s settings.Settings) (restrictedPaths []string, _ error) {
	// If the home cannot be created, the first command that writes to it reports the cause.
	_ = os.MkdirAll(filepath.Dir(s.Home), 0o777)
	_ = os.Mkdir(s.Home, 0o700)
	homeInfo, err := os.Stat(s.Home)
	if err != nil || !homeInfo.IsDir() {
		return nil, nil
	}
	isDedicatedHome := isDedicated(s.Home, homeInfo)
	if s.StoreEndpoint == nil || s.TemporalAddress == "" {
		if err := checkExclusive(s, homeInfo, isDedicatedHome); err != nil {
			return nil, err
		}
	}
	directories := []string{s.Home}
	if !isDedicatedHome || !isOwnedByCurrentUser(homeInfo) {
		directories = listDataDirectories(s)
	}
	for _, directory := range directories {
		_ = os.Mkdir(directory, 0o700)
		info, err := os.Stat(directory)
		if err != nil || !info.IsDir() || !isOwnedByCurrentUser(info) {
			continue
		}
		changed, err := restrictMode(directory, info)
		if err != nil {
			return nil, config.BadInput("cannot make %s private (%w); "+
				"set ISOSWEEP_HOME to a directory on a file system that has permissions", directory, err)
		}
		if changed {
			restrictedPaths = append(restrictedPaths, directory)
		}
	}
	return restrictedPaths, nil
}

// listDataDirectories returns the subdirectories of the home in which the settings keep users' data.
func listDataDirectories(s settings.Settings) []string {
	switch {
	case s.StoreEndpoint == nil:
		return []string{filepath.Join(s.Home, "store")}
	case s.StoreCacheSize > 0:
		return []string{filepath.Join(s.Home, "cache")}
	}
	return nil
}

// isDedicated reports whether directory exists for isosweep alone, so that changing its mode affects nothing else.
func isDedicated(directory string, info fs.FileInfo) bool {
	userHome, _ := os.UserHomeDir() // Without one, the Stat below fails.
	userHomeInfo, err := os.Stat(userHome)
	if err == nil && os.SameFile(info, userHomeInfo) || info.Mode()&fs.ModeSticky != 0 {
		return false
	}
	if filepath.Base(directory) == ".isosweep" {
		return true
	}
	entries, err := os.ReadDir(directory)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !isHomeEntry(entry.Name()) })
}

// isHomeEntry reports whether isosweep, or the file system itself, creates an entry with the name in a home.
func isHomeEntry(name string) bool {
	knownNames := []string{
		"store", "cache", "downloads", "servers", "running", "settings.yaml", "keeper.lock", tokenFile, settings.WorkSubdirectory,
		"lost+found", ".DS_Store",
	}
	return slices.Contains(knownNames, name) || strings.HasPrefix(strings.TrimPrefix(name, "."), "server.")
}

// checkExclusive returns an error if another account owns the home or the state in it, or could replace that state.
func checkExclusive(s settings.Settings, homeInfo fs.FileInfo, isDedicatedHome bool) error {
	statePaths := []string{s.Home, filepath.Join(s.Home, "server.lock"), filepath.Join(s.Home, "servers")}
	for _, path := range append(statePaths, listDataDirectories(s)...) {
		info, err := os.Stat(path)
		if err == nil && !isOwnedByCurrentUser(info) {
			return config.BadInput("%s belongs to the account %s, and accounts cannot share an isosweep home; %s",
				path, getOwnerName(info), settings.SharedHomeRemedy)
		}
	}
	if !isDedicatedHome && homeInfo.Mode().Perm()&0o002 != 0 { // It is world-writable.
		return config.BadInput("every account can write to %s, so it cannot be an isosweep home; "+
			"set ISOSWEEP_HOME to a directory of its own, such as %s", s.Home, filepath.Join(s.Home, "isosweep"))
	}
	return nil
}

// restrictMode removes the group's and others' permissions from path. A read-only file system is left as it is.
func restrictMode(path string, info fs.FileInfo) (changed bool, _ error) {
	if info.Mode().Perm()&0o077 == 0 {
		return false, nil
	}
	err := os.Chmod(path, info.Mode()&^0o077)
	if errors.Is(err, syscall.EROFS) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	updated, err := os.Stat(path) // Some file systems accept a mode and ignore it.
	return err == nil && updated.Mode() != info.Mode(), err
}

func getOwnerID(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func isOwnedByCurrentUser(info fs.FileInfo) bool { return getOwnerID(info) == os.Geteuid() }

func getOwnerName(info fs.FileInfo) string {
	id := strconv.Itoa(getOwnerID(info))
	if owner, err := user.LookupId(id); err == nil {
		return owner.Username
	}
	return id
}
