package artifacts

import (
	"context"
	"fmt"
	"strings"
)

// cancellationName is the record of a study's last cancelled submission. If the disk is too full for it, an empty
// object named by cancellationMarkerFormat holds the number instead, since an empty file needs no data block.
const (
	cancellationName         = "cancelled.json"
	cancellationMarkerFormat = "cancelled-%06d"
)

type cancellation struct {
	Submission int `json:"submission"`
}

// CancelSubmission records that a study's submissions up to the given one are cancelled. IsFull holds for its error
// only if the store rejects even an empty object.
func (s *Store) CancelSubmission(ctx context.Context, study string, submission int) error {
	err := s.putRecord(ctx, formatStudyPath(study, cancellationName), cancellation{Submission: submission})
	if IsFull(err) {
		return s.backend.Put(ctx, formatStudyPath(study, fmt.Sprintf(cancellationMarkerFormat, submission)), nil)
	}
	return err
}

// IsCancelled reports whether a submission is cancelled. Cancelling a submission also cancels all earlier ones, so
// IsCancelled lists all markers. It reads a record only if the study has ever been cancelled.
func (s *Store) IsCancelled(ctx context.Context, study string, submission int) (bool, error) {
	cancellations, err := s.readCancellations(ctx, study)
	for _, lastCancelled := range cancellations {
		if submission <= lastCancelled {
			return true, nil
		}
	}
	return false, err
}

// readCancellations maps the names of a study's cancellation record and markers to their submission numbers.
func (s *Store) readCancellations(ctx context.Context, study string) (map[string]int, error) {
	entries, err := s.backend.List(ctx, strings.TrimSuffix(formatStudyPath(study, ""), "/"))
	if err != nil {
		return nil, err
	}
	cancellations := map[string]int{}
	for _, entry := range entries {
		name := formatStudyPath(study, entry)
		var record cancellation
		if entry == cancellationName {
			if err := s.getRecord(ctx, name, &record); err != nil && !IsMissingOrCorrupt(err) {
				return nil, err
			}
		} else if _, err := fmt.Sscanf(entry, cancellationMarkerFormat, &record.Submission); err != nil {
			continue
		}
		cancellations[name] = record.Submission
	}
	return cancellations, nil
}

// removeCancellations deletes the cancellations of submissions up to lastNumber, whose numbers a new study may use again.
func (s *Store) removeCancellations(ctx context.Context, study string, lastNumber int) error {
	cancellations, err := s.readCancellations(ctx, study)
	if err != nil {
		return err
	}
	for name, submission := range cancellations {
		if submission > lastNumber {
			continue
		}
		if err := s.backend.Delete(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
