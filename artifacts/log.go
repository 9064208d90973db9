package artifacts

import (
	"context"
	"path"
	"slices"
)

// Log holds the output of the commands that have run on one trajectory, one after another. Unlike a result it is replaced
// as it grows, and is kept after a failure.
type Log struct {
	// Head and Tail are the start and the end of the output. They do not overlap, and together have at most Size bytes.
	Head []byte `json:"head"`
	Tail []byte `json:"tail,omitempty"`
	Size int64  `json:"size"`
}

const logPrefix = "logs"

// PutLog creates or replaces the log of a trajectory. It needs no pin, since gc keeps the log of every trajectory that a plan refers to.
func (s *Store) PutLog(ctx context.Context, trajectory string, log Log) error {
	return s.putRecord(ctx, formatShardedName(logPrefix, trajectory), log)
}

// GetLog returns the log of a trajectory. It is empty if the store has none, or a corrupt one.
func (s *Store) GetLog(ctx context.Context, trajectory string) (Log, error) {
	var log Log
	if err := s.getRecord(ctx, formatShardedName(logPrefix, trajectory), &log); !IsMissingOrCorrupt(err) {
		return log, err
	}
	return Log{}, nil
}

// ListLogs returns the objects of all logs. The last element of each name is the trajectory.
func (s *Store) ListLogs(ctx context.Context) ([]Object, error) {
	objects, err := s.backend.Walk(ctx, logPrefix)
	return slices.DeleteFunc(objects, func(o Object) bool {
		trajectory := path.Base(o.Name)
		return !digestPattern.MatchString(trajectory) || o.Name != formatShardedName(logPrefix, trajectory)
	}), err
}
