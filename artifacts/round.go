package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// roundRecord holds the digest of the plan of one round of a search. That plan includes the jobs of all earlier rounds.
type roundRecord struct {
	Plan string `json:"plan"`
}

func formatRoundsPrefix(submission Submission) string {
	return formatStudyPath(submission.Study, fmt.Sprintf("rounds/%06d", submission.Number))
}

// GetRequestDigest returns a digest that identifies the submitted plan or search. Unlike Plan, it is the same in all rounds.
func (s Submission) GetRequestDigest() string { return cmp.Or(s.Search, s.Plan) }

// AppendRound stores plan for round submission.Round + 1. If another writer has already recorded that round,
// AppendRound keeps the existing plan and returns nil.
func (s *Store) AppendRound(ctx context.Context, submission Submission, plan []byte) error {
	err := s.WithPin(ctx, Pin{Plan: plan}, func() error {
		digest, err := s.PutBlob(ctx, plan)
		if err != nil {
			return err
		}
		return s.createEntry(ctx, formatRoundsPrefix(submission), submission.Round+1, roundRecord{Plan: digest})
	})
	return ignoreError(err, ErrExists)
}

// LoadLastRound sets submission.Round and submission.Plan from the last recorded round of the search.
func (s *Store) LoadLastRound(ctx context.Context, submission *Submission) error {
	lastRound := roundRecord{Plan: submission.Plan}
	round, err := s.readLastEntry(ctx, formatRoundsPrefix(*submission), &lastRound)
	submission.Round = round
	submission.Plan = lastRound.Plan
	if round == 0 && errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
