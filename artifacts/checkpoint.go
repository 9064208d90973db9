package artifacts

import (
	"bytes"
	"context"
	"fmt"
	"slices"
)

// Checkpoint is the complete state of a training run after some number of optimizer steps. Checkpoints are stored by
// trajectory: a digest that is shared by the runs that differ only in length, and so can resume from each other.
type Checkpoint struct {
	// Step counts the optimizer steps taken, and Target is the run's planned total. They are equal in a final checkpoint.
	Step   int `json:"step"`
	Target int `json:"target"`
	// Seconds and Environments cover all the optimizer steps taken, including those before a resumption.
	Seconds      float64       `json:"seconds"`
	Environments []Environment `json:"environments"`
	// Inputs maps names to the digests of the blobs that the run last read, as Manifest.Inputs does.
	Inputs map[string]string `json:"inputs"`
	// Curve holds the step and the loss of a command's progress reports, at most one in each CurveResolution steps. A built-in
	// model has its curve in State.
	Curve           [][2]float64 `json:"curve,omitempty"`
	CurveResolution float64      `json:"curve_resolution,omitempty"`
	State           []byte       `json:"-"`
}

// checkpointName holds the fields of a checkpoint's object name, so that selecting and pruning need only a listing.
type checkpointName struct {
	step, target int
	digest       string
}

func (n checkpointName) formatObjectName(trajectory string) string {
	return fmt.Sprintf("checkpoints/%s/%010d-%010d-%s", trajectory, n.step, n.target, n.digest)
}

// parseCheckpointName parses the last path element of an object name.
func parseCheckpointName(base string) (name checkpointName, ok bool) {
	_, err := fmt.Sscanf(base, "%d-%d-%s", &name.step, &name.target, &name.digest)
	return name, err == nil
}

// listCheckpointNames returns a trajectory's checkpoints in descending order of step.
func (s *Store) listCheckpointNames(ctx context.Context, trajectory string) ([]checkpointName, error) {
	entries, err := s.backend.List(ctx, "checkpoints/"+trajectory)
	var names []checkpointName
	for _, entry := range entries {
		if name, ok := parseCheckpointName(entry); ok {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b checkpointName) int { return b.step - a.step })
	return names, err
}

// SaveCheckpoint adds a checkpoint to a trajectory, and then deletes all but the latest of the earlier ones that have the
// same Target. It needs no pin and never waits for gc, which keeps every trajectory that a plan refers to.
func (s *Store) SaveCheckpoint(ctx context.Context, trajectory string, checkpoint Checkpoint) error {
	header, err := encodeCheckpointHeader(checkpoint)
	if err != nil {
		return err
	}
	data := slices.Concat(header, checkpoint.State)
	saved := checkpointName{step: checkpoint.Step, target: checkpoint.Target, digest: Digest(data)}
	if err := s.backend.Put(ctx, saved.formatObjectName(trajectory), data); err != nil {
		return err
	}
	return s.pruneCheckpoints(ctx, trajectory, saved)
}

// encodeCheckpointHeader returns the line that precedes the state in a checkpoint's object.
func encodeCheckpointHeader(checkpoint Checkpoint) ([]byte, error) {
	header, err := encodeRecord(checkpoint)
	return append(header, '\n'), err
}

func (s *Store) pruneCheckpoints(ctx context.Context, trajectory string, saved checkpointName) error {
	names, err := s.listCheckpointNames(ctx, trajectory)
	if err != nil {
		return err
	}
	earlier := slices.DeleteFunc(names, func(name checkpointName) bool { return name.target != saved.target || name.step >= saved.step })
	for i := 1; i < len(earlier); i++ { // earlier[0] is kept in case the new checkpoint becomes corrupt.
		if err := s.backend.Delete(ctx, earlier[i].formatObjectName(trajectory)); err != nil {
			return err
		}
	}
	return nil
}

// DeleteCheckpoints deletes every checkpoint of a trajectory.
func (s *Store) DeleteCheckpoints(ctx context.Context, trajectory string) error {
	names, err := s.listCheckpointNames(ctx, trajectory)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := s.backend.Delete(ctx, name.formatObjectName(trajectory)); err != nil {
			return err
		}
	}
	return nil
}

// LoadCheckpoint returns the trajectory's latest valid checkpoint whose Step is at most target. Its State is nil if there
// is none. LoadCheckpoint deletes the corrupt checkpoints that it skips, and returns a warning for each.
func (s *Store) LoadCheckpoint(ctx context.Context, trajectory string, target int) (Checkpoint, []string, error) {
	return s.loadLatestCheckpoint(ctx, trajectory, target, readCheckpointIntoMemory)
}

// checkpointReader reads and closes a checkpoint's object. It returns the header, and the state unless it wrote that elsewhere.
type checkpointReader func(*BlobReader) (header, state []byte, err error)

func readCheckpointIntoMemory(reader *BlobReader) (header, state []byte, err error) {
	data, err := readVerified(reader, nil)
	header, state, _ = bytes.Cut(data, []byte{'\n'})
	return header, state, err
}

func (s *Store) loadLatestCheckpoint(
	ctx context.Context, trajectory string, target int, read checkpointReader,
) (Checkpoint, []string, error) {
	var warnings []string
	checkpoint, err := s.readLatestCheckpoint(ctx, trajectory, target, read, func(name checkpointName, cause error) error {
		warnings = append(warnings, fmt.Sprintf("the checkpoint at step %d was %v, so training went on from before it", name.step, cause))
		return s.backend.Delete(ctx, name.formatObjectName(trajectory))
	})
	return checkpoint, warnings, err
}

// PeekCheckpoint is the read-only form of LoadCheckpoint: it does not delete corrupt checkpoints.
func (s *Store) PeekCheckpoint(ctx context.Context, trajectory string, target int) (Checkpoint, error) {
	return s.readLatestCheckpoint(ctx, trajectory, target, readCheckpointIntoMemory, func(checkpointName, error) error { return nil })
}

// readLatestCheckpoint calls onSkip for each missing or corrupt checkpoint that it skips.
func (s *Store) readLatestCheckpoint(
	ctx context.Context, trajectory string, target int, read checkpointReader, onSkip func(name checkpointName, cause error) error,
) (Checkpoint, error) {
	names, err := s.listCheckpointNames(ctx, trajectory)
	if err != nil {
		return Checkpoint{}, err
	}
	for _, name := range names {
		if name.step > target {
			continue
		}
		objectName := name.formatObjectName(trajectory)
		var header, state []byte
		reader, err := s.openVerified(ctx, objectName, name.digest)
		if err == nil {
			header, state, err = read(reader)
		}
		if err == nil {
			checkpoint := Checkpoint{State: state}
			err := decodeRecord(objectName, header, &checkpoint)
			return checkpoint, err
		}
		if !IsMissingOrCorrupt(err) {
			return Checkpoint{}, err
		}
		if err := onSkip(name, err); err != nil {
			return Checkpoint{}, err
		}
	}
	return Checkpoint{}, nil
}

// GetCheckpointStep returns the Step of the trajectory's latest checkpoint at or before target, or 0. It reads only
// object names, and does not detect a corrupt checkpoint.
func (s *Store) GetCheckpointStep(ctx context.Context, trajectory string, target int) (int, error) {
	names, err := s.listCheckpointNames(ctx, trajectory)
	for _, name := range names {
		if name.step <= target {
			return name.step, err
		}
	}
	return 0, err
}

// DiscardCheckpoint deletes a checkpoint, such as one that VerifyObject found corrupt.
func (s *Store) DiscardCheckpoint(ctx context.Context, checkpoint StoredCheckpoint) error {
	return s.backend.Delete(ctx, checkpoint.Name)
}
