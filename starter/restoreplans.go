package starter

import (
	"context"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/jobstate"
)

// restorePlans recomputes and stores the missing or corrupt plans of a search's earlier submissions. Nothing else would:
// a new submission skips the finished rounds. While any plan is unreadable, gc frees nothing.
func (c *Client) restorePlans(ctx context.Context, prepared *Prepared) error {
	if prepared.Search == "" {
		return nil
	}
	missingDigests, err := c.findMissingPlans(ctx, prepared)
	if err != nil || len(missingDigests) == 0 {
		return err
	}
	return jobstate.RestorePlans(ctx, c.Store, prepared.firstRound, missingDigests)
}

// findMissingPlans returns the digests of the missing or corrupt plans that the study's submissions of
// prepared.Search reference. A submission's current plan also counts if it is a delta with an unreadable ancestor.
func (c *Client) findMissingPlans(ctx context.Context, prepared *Prepared) (map[string]bool, error) {
	submissions, err := c.Store.ListSubmissions(ctx, prepared.Study.Name)
	if err != nil && !artifacts.IsUnreadable(err) {
		return nil, err
	}
	missingDigests := map[string]bool{}
	checkedDigests := map[string]bool{"": true} // An empty digest refers to no plan.
	for _, submission := range submissions {
		if submission.Search != prepared.Search {
			continue
		}
		earlierPlans, err := c.Store.ListEarlierPlans(ctx, submission)
		if err != nil {
			return nil, err
		}
		for _, digest := range append(earlierPlans, submission.Plan) {
			if checkedDigests[digest] {
				continue
			}
			checkedDigests[digest] = true
			if digest == submission.Plan {
				_, err = jobstate.ReadPlan(ctx, c.Store, digest)
			} else {
				err = c.Store.VerifyObject(ctx, artifacts.BlobObject(digest))
			}
			if artifacts.IsMissingOrCorrupt(err) {
				missingDigests[digest] = true
			} else if err != nil {
				return nil, err
			}
		}
	}
	return missingDigests, nil
}
