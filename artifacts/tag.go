package artifacts

import (
	"context"
	"fmt"
	"net/url"
	"time"
)

// Tag is a name for a trial or a network. The name's last record is the current one, and earlier records are kept.
type Tag struct {
	Name string `json:"name"`
	// Trial is the key of a trial's score step, or of a feature network or its baseline.
	Trial string    `json:"trial"`
	Owner string    `json:"owner"`
	Time  time.Time `json:"time"`
	// Removed marks a tombstone, which frees the name.
	Removed bool `json:"removed,omitempty"`
	// Number counts the name's records from 1.
	Number int `json:"-"`
}

func formatTagPrefix(name string) string { return "tags/" + url.PathEscape(name) }

// GetTag returns the name's last record. If that is missing, corrupt or a tombstone, IsMissingOrCorrupt holds for the
// error, and tag.Number is still set.
func (s *Store) GetTag(ctx context.Context, name string) (tag Tag, err error) {
	tag.Number, err = s.readLastEntry(ctx, formatTagPrefix(name), &tag)
	if tag.Removed {
		err = fmt.Errorf("%s removed the tag, so it is %w", tag.Owner, ErrNotFound)
	}
	return tag, err
}

// PutTag writes tag as record number tag.Number of tag.Name, or returns ErrExists if that record exists. It first waits
// for a running gc, and returns an error that wraps ErrNotFound or ErrCorrupt unless tag.Trial has a valid manifest.
func (s *Store) PutTag(ctx context.Context, tag Tag) error {
	if tag.Removed {
		return s.putTagTombstone(ctx, tag)
	}
	return s.WithPin(ctx, Pin{Keys: []string{tag.Trial}}, func() error {
		if _, err := s.GetManifest(ctx, tag.Trial); err != nil {
			return fmt.Errorf("result %.12s: %w", tag.Trial, err)
		}
		return s.createEntry(ctx, formatTagPrefix(tag.Name), tag.Number, tag)
	})
}

// putTagTombstone writes the record that frees a name. Only on a full store does it delete the name's earlier records.
func (s *Store) putTagTombstone(ctx context.Context, tombstone Tag) error {
	prefix := formatTagPrefix(tombstone.Name)
	return s.createTombstone(ctx, prefix, tombstone.Number, tombstone, func() error {
		for number := 1; number < tombstone.Number; number++ {
			if err := s.backend.Delete(ctx, formatEntryName(prefix, number)); err != nil {
				return err
			}
		}
		return nil
	})
}

// ListTags returns the sorted names of the tags that have not been removed.
func (s *Store) ListTags(ctx context.Context) ([]string, error) {
	return s.listSeriesNames(ctx, "tags", formatTagPrefix)
}
