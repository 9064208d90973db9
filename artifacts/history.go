package artifacts

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/isosweep/isosweep/internal/parallel"
)

// ListSubmissions returns a study's submissions since it was last removed, latest first and each at its last round.
// If some are unreadable it returns the others, with an error for which IsUnreadable holds.
func (s *Store) ListSubmissions(ctx context.Context, study string) ([]Submission, error) {
	prefix := formatSubmissionsPrefix(study)
	numbers, err := s.listEntryNumbers(ctx, prefix)
	if err != nil {
		return nil, err
	}
	var submissions []Submission
	var unreadableErr error
	for _, number := range numbers {
		submission := Submission{Number: number}
		err := s.getRecord(ctx, formatEntryName(prefix, number), &submission)
		if submission.Removed {
			break
		}
		if err == nil && submission.Search != "" {
			err = s.LoadLastRound(ctx, &submission)
		}
		switch {
		case err == nil:
			submissions = append(submissions, submission)
		case errors.Is(err, ErrNotFound): // It was deleted after the listing.
		case IsUnreadable(err):
			unreadableErr = cmp.Or(unreadableErr, err)
		default:
			return nil, err
		}
	}
	return submissions, unreadableErr
}

// ListEarlierPlans returns the digests of the plans of the rounds before submission.Round. The digest is "" for a round
// whose record is missing or corrupt, which is not an error because the last plan includes that round's jobs.
func (s *Store) ListEarlierPlans(ctx context.Context, submission Submission) ([]string, error) {
	digests := make([]string, submission.Round)
	err := parallel.For(ctx, len(digests), parallel.StoreRequests, func(ctx context.Context, round int) error {
		name := formatEntryName(formatRoundsPrefix(submission), round)
		if round == 0 { // The submission's own record has the first plan.
			name = formatEntryName(formatSubmissionsPrefix(submission.Study), submission.Number)
		}
		var record roundRecord
		if err := s.getRecord(ctx, name, &record); err != nil && !IsMissingOrCorrupt(err) {
			return err
		}
		digests[round] = record.Plan
		return nil
	})
	return digests, err
}

// RemoveStudy removes a study whose last submission is lastNumber, or returns ErrExists if it has a later one. Its results
// stay until gc finds that nothing else refers to them.
func (s *Store) RemoveStudy(ctx context.Context, study string, lastNumber int) error {
	tombstone := Submission{Study: study, Owner: s.Owner, Time: time.Now().UTC(), Removed: true}
	err := s.createTombstone(ctx, formatSubmissionsPrefix(study), lastNumber+1, tombstone, func() error {
		if err := s.RemoveSubmissionsBefore(ctx, study, lastNumber+1); err != nil {
			return err
		}
		return s.removeCancellations(ctx, study, lastNumber)
	})
	if err != nil {
		return err
	}
	return s.RemoveSubmissionsBefore(ctx, study, lastNumber+1)
}

// RemoveSubmissionsBefore deletes a study's submissions numbered below firstKept, and then their rounds and failures.
func (s *Store) RemoveSubmissionsBefore(ctx context.Context, study string, firstKept int) error {
	for _, subdirectory := range []string{"submissions", "rounds", "failures"} {
		prefix := formatStudyPath(study, subdirectory)
		objects, err := s.backend.Walk(ctx, prefix)
		if err != nil {
			return err
		}
		earlier := slices.DeleteFunc(objects, func(object Object) bool {
			// A name starts with the submission's number, as in 000003.json, 000003/000001.json or 000003-KEY.json.
			name := strings.TrimPrefix(object.Name, prefix+"/")
			digitCount := max(strings.IndexAny(name, "./-"), 0)
			number := parseEntryNumber(name[:digitCount])
			return number == 0 || number >= firstKept
		})
		if err := s.deleteObjects(ctx, earlier); err != nil {
			return err
		}
	}
	return nil
}
