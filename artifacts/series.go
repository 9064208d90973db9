package artifacts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/isosweep/isosweep/internal/parallel"
)

// A series is a sequence of immutable records, called entries, that share a prefix and are numbered from 1. The last
// entry is the current one. Manifests, submissions, rounds and tags are series.

func formatEntryName(prefix string, number int) string {
	return fmt.Sprintf("%s/%06d.json", prefix, number)
}

// parseEntryNumber returns the number in the last path element of an entry's name, or 0 for any other text.
func parseEntryNumber(base string) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(base, ".json"))
	return number
}

// listEntryNumbers returns the numbers of a series in descending order.
func (s *Store) listEntryNumbers(ctx context.Context, prefix string) ([]int, error) {
	names, err := s.backend.List(ctx, prefix)
	var numbers []int
	for _, name := range names {
		if number := parseEntryNumber(name); number > 0 {
			numbers = append(numbers, number)
		}
	}
	slices.SortFunc(numbers, func(a, b int) int { return b - a })
	return numbers, err
}

// readLastEntry reads the last entry of a series into body. It returns the entry's number even if the entry is corrupt,
// and 0 and ErrNotFound for an empty series.
func (s *Store) readLastEntry(ctx context.Context, prefix string, body any) (int, error) {
	numbers, err := s.listEntryNumbers(ctx, prefix)
	if len(numbers) == 0 || err != nil {
		return 0, cmp.Or(err, ErrNotFound)
	}
	return numbers[0], s.getRecord(ctx, formatEntryName(prefix, numbers[0]), body)
}

// createEntry writes the entry with the number, or returns ErrExists.
func (s *Store) createEntry(ctx context.Context, prefix string, number int, body any) error {
	return writeRecord(ctx, s.backend.Create, formatEntryName(prefix, number), body)
}

// appendEntry adds an entry to a series, and returns its number.
func (s *Store) appendEntry(ctx context.Context, prefix string, body any) (int, error) {
	lastNumber, err := s.readLastEntry(ctx, prefix, &json.RawMessage{})
	if err != nil && !IsMissingOrCorrupt(err) {
		return 0, err
	}
	for number := lastNumber + 1; ; number++ {
		if err := s.createEntry(ctx, prefix, number, body); !errors.Is(err, ErrExists) {
			return number, err
		}
	}
}

// createTombstone creates the entry that marks a series as removed, or returns ErrExists. If the store is full, it calls
// deleteEarlier and tries again. If the entry still does not fit, the series stays empty, and its numbers restart at 1.
func (s *Store) createTombstone(ctx context.Context, prefix string, number int, tombstone any, deleteEarlier func() error) error {
	if err := s.createEntry(ctx, prefix, number, tombstone); !IsFull(err) {
		return err
	}
	if err := deleteEarlier(); err != nil {
		return err
	}
	if err := s.createEntry(ctx, prefix, number, tombstone); !IsFull(err) {
		return err
	}
	return nil
}

// listSeriesNames returns the sorted, unescaped names under parent whose series exists and does not end with a tombstone.
// formatPrefix maps a name to the prefix of its series.
func (s *Store) listSeriesNames(ctx context.Context, parent string, formatPrefix func(name string) string) ([]string, error) {
	escapedNames, err := s.backend.List(ctx, parent)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(escapedNames))
	err = parallel.For(ctx, len(names), parallel.StoreRequests, func(ctx context.Context, i int) error {
		name, err := url.PathUnescape(escapedNames[i])
		if err != nil || name[0] == '.' {
			return nil
		}
		var lastEntry struct{ Removed bool }
		number, err := s.readLastEntry(ctx, formatPrefix(name), &lastEntry)
		if number > 0 && !lastEntry.Removed {
			names[i] = name
		}
		if IsUnreadable(err) || errors.Is(err, syscall.ENOTDIR) { // ENOTDIR is from another program's file in parent.
			return nil
		}
		return err
	})
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}
