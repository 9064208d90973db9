package artifacts

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
)

const idName = "id.json"

type idRecord struct {
	ID string `json:"id"`
}

// LookupID returns the store's ID without writing anything. It returns "" if the ID is missing or corrupt.
func (s *Store) LookupID(ctx context.Context) (string, error) {
	var record idRecord
	err := s.getRecord(ctx, idName, &record)
	if IsMissingOrCorrupt(err) {
		return "", nil
	}
	return record.ID, err
}

// EnsureID returns the store's random ID, and creates one if there is none. Machines may reach one store at
// different addresses, so they compare IDs.
func (s *Store) EnsureID(ctx context.Context) (string, error) {
	var record idRecord
	readErr := s.getRecord(ctx, idName, &record)
	if !IsMissingOrCorrupt(readErr) {
		return record.ID, readErr
	}
	write := s.backend.Create
	if errors.Is(readErr, ErrCorrupt) {
		write = s.backend.Put
	}
	newID := strings.ToLower(rand.Text()[:12])
	if err := writeRecord(ctx, write, idName, idRecord{ID: newID}); err != nil && !errors.Is(err, ErrExists) {
		return "", err
	}
	// Another process may have written its ID first.
	err := s.getRecord(ctx, idName, &record)
	return record.ID, err
}

// ProbeWrite writes one byte, to test whether the store accepts writes from this process.
func (s *Store) ProbeWrite(ctx context.Context) error {
	return s.backend.Put(ctx, "probes/write", []byte{'\n'})
}
