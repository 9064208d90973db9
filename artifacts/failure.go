package artifacts

import (
	"context"
	"fmt"
)

// Failure records why a job failed. Unlike a manifest it applies to one submission only, so the next one retries the job.
type Failure struct {
	Cause string `json:"cause"`
	// BadInput is true if the job cannot succeed until the study or its data changes.
	BadInput bool `json:"bad_input,omitempty"`
}

// failureNameFormat takes the submission's number and the job's key.
const failureNameFormat = "%06d-%64s.json"

// PutFailure records that the job with the key failed in a submission.
func (s *Store) PutFailure(ctx context.Context, study string, submission int, key string, failure Failure) error {
	return s.putRecord(ctx, formatStudyPath(study, "failures/"+fmt.Sprintf(failureNameFormat, submission, key)), failure)
}

// GetFailures returns, by job key, the failures of a submission and of the later ones that superseded it.
func (s *Store) GetFailures(ctx context.Context, study string, submission int) (map[string]Failure, error) {
	prefix := formatStudyPath(study, "failures")
	names, err := s.backend.List(ctx, prefix)
	if err != nil {
		return nil, err
	}
	failures := map[string]Failure{}
	for _, name := range names {
		var number int
		var key string
		if _, err := fmt.Sscanf(name, failureNameFormat, &number, &key); err != nil || number < submission {
			continue
		}
		var failure Failure
		if err := s.getRecord(ctx, prefix+"/"+name, &failure); IsMissingOrCorrupt(err) {
			failure.Cause = "the record of the cause is unreadable: " + err.Error()
		} else if err != nil {
			return nil, err
		}
		failures[key] = failure
	}
	return failures, nil
}
