package inventory

import (
	"context"
	"fmt"
	"sync"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/parallel"
)

// storeScan holds the result of scanning a store. A repeated scan reads only the manifests and plans that are new.
type storeScan struct {
	store       *artifacts.Store
	index       Index
	blobs       map[string]artifacts.Object
	checkpoints []artifacts.StoredCheckpoint
	logs        []artifacts.Object
	// planCache maps a plan's digest to its reachableSet.
	planCache sync.Map
}

// readRoots returns a root for each study and tag. readContents later adds the objects that manifests refer to.
func (s *storeScan) readRoots(ctx context.Context) ([]*root, error) {
	studies, err := s.store.ListStudies(ctx)
	if err != nil {
		return nil, err
	}
	roots := make([]*root, len(studies))
	err = parallel.For(ctx, len(studies), parallel.StoreRequests, func(ctx context.Context, i int) error {
		submissions, submissionsErr := s.store.ListSubmissions(ctx, studies[i])
		if submissionsErr != nil && !artifacts.IsUnreadable(submissionsErr) {
			return submissionsErr
		}
		r, err := s.readStudyRoot(ctx, studies[i], submissions)
		if err != nil {
			return err
		}
		if submissionsErr != nil {
			r.readErrs = append(r.readErrs, submissionsErr)
		}
		roots[i] = r
		return nil
	})
	if err != nil {
		return nil, err
	}
	tags, err := ReadTags(ctx, s.store)
	for _, tag := range tags {
		roots = append(roots, newTagRoot(tag))
	}
	return roots, err
}

// readStudyRoot returns a root with everything that the submissions and their plans refer to.
func (s *storeScan) readStudyRoot(ctx context.Context, study string, submissions []artifacts.Submission) (*root, error) {
	r := &root{name: "study " + study, reachableSet: newReachableSet()}
	visitedPlans := map[string]bool{}
	for _, submission := range submissions {
		for _, key := range submission.ImportedKeys {
			r.keys[key] = true
		}
		for _, digest := range submission.Files {
			r.addInputFile(digest)
		}
		earlierPlans, err := s.store.ListEarlierPlans(ctx, submission)
		if err != nil {
			return nil, err
		}
		for _, digest := range earlierPlans {
			r.addBlob(digest, optionalBlob)
		}
		if visitedPlans[submission.Plan] {
			continue
		}
		visitedPlans[submission.Plan] = true
		planSet, err := s.readPlanSet(ctx, submission.Plan)
		switch {
		case err == nil:
			r.addAll(planSet)
		case artifacts.IsUnreadable(err):
			r.addBlob(submission.Plan, optionalBlob)
			r.readErrs = append(r.readErrs, fmt.Errorf("the plan of submission %d: %w", submission.Number, err))
		default:
			return nil, err
		}
	}
	return r, nil
}

// readContents lists the store's manifests, blobs, checkpoints and logs, and completes the sets of roots. Blobs are written
// before the manifests that refer to them, so listing in the opposite order finds every blob of a listed manifest.
func (s *storeScan) readContents(ctx context.Context, roots []*root) error {
	var err error
	s.index, err = ReadIndex(ctx, s.store, s.index)
	if err != nil {
		return err
	}
	projections := s.index.groupProjections()
	for _, r := range roots {
		for _, unreadable := range r.addClosure(s.index, projections) {
			r.readErrs = append(r.readErrs, unreadable.readErr)
		}
		if r.taggedKey != "" {
			r.checkTagManifests(s.index)
		}
	}
	s.blobs, err = s.store.ListBlobsByDigest(ctx)
	if err != nil {
		return err
	}
	s.checkpoints, err = s.store.ListCheckpoints(ctx)
	if err != nil {
		return err
	}
	s.logs, err = s.store.ListLogs(ctx)
	return err
}
