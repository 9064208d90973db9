package artifacts

import (
	"context"
	"fmt"
	"net/url"
	"time"
)

// Submission records one request to run a study. The last submission defines the study's current contents.
type Submission struct {
	Study string `json:"study"`
	// Number counts the study's submissions from 1.
	Number int `json:"-"`
	// Plan is the digest of the plan's blob. For a search, that is the plan of the round numbered Round.
	Plan string `json:"plan"`
	// Search is a digest that identifies a search, whose plan grows in rounds. No blob has that digest.
	Search string `json:"search,omitempty"`
	// Round is the number of rounds that were recorded after the submission.
	Round int       `json:"-"`
	Owner string    `json:"owner"`
	Host  string    `json:"host"`
	File  string    `json:"file"`
	Time  time.Time `json:"time"`
	// Files holds the digests of the uploaded files.
	Files []string `json:"files,omitempty"`
	// ImportedKeys holds the keys of the results whose networks the study uses as encoders.
	ImportedKeys []string `json:"borrowed,omitempty"`
	// Removed marks a tombstone, which invalidates the earlier submissions. If the name is reused, the numbers continue.
	Removed bool `json:"removed,omitempty"`
}

func formatStudyPath(study, relativePath string) string {
	return "studies/" + url.PathEscape(study) + "/" + relativePath
}

func formatSubmissionsPrefix(study string) string { return formatStudyPath(study, "submissions") }

// AppendSubmission records a submission and returns it with its Number. The caller holds a pin on its plan.
func (s *Store) AppendSubmission(ctx context.Context, submission Submission) (Submission, error) {
	number, err := s.appendEntry(ctx, formatSubmissionsPrefix(submission.Study), submission)
	submission.Number = number
	return submission, err
}

// GetSubmission returns a study's last submission at its last round. For a removed study it returns the tombstone and
// an error that wraps ErrNotFound.
func (s *Store) GetSubmission(ctx context.Context, study string) (Submission, error) {
	var submission Submission
	number, err := s.readLastEntry(ctx, formatSubmissionsPrefix(study), &submission)
	submission.Number = number
	if submission.Removed {
		return submission, fmt.Errorf("%s removed it, so it is %w", submission.Owner, ErrNotFound)
	}
	if err == nil && submission.Search != "" {
		err = s.LoadLastRound(ctx, &submission)
	}
	return submission, err
}

// ListStudies returns the sorted names of the studies that have not been removed.
func (s *Store) ListStudies(ctx context.Context) ([]string, error) {
	return s.listSeriesNames(ctx, "studies", formatSubmissionsPrefix)
}
