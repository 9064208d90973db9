package home

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/isosweep/isosweep/config/settings"
)

const tokenFile = "dashboard.token"

// LoadDashboardToken returns the token that is stored in directory, and generates it on the first call.
// Concurrent processes get the same token.
func LoadDashboardToken(directory string) (settings.Secret, error) {
	path := filepath.Join(directory, tokenFile)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if !isOwnedByCurrentUser(info) {
		return "", fmt.Errorf("%s belongs to the account %s", path, getOwnerName(info))
	}
	if _, err := restrictMode(path, info); err != nil {
		return "", err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", path, err)
	}
	text, err := io.ReadAll(file)
	token := string(bytes.TrimSpace(text))
	if err == nil && token == "" {
		token = rand.Text()
		_, err = file.WriteString(token + "\n")
	}
	return settings.Secret(token), err
}
