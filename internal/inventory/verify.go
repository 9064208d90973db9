package inventory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/parallel"
)

// VerifyReport is the result of Verify.
type VerifyReport struct {
	// ObjectCount and Bytes count the blobs and checkpoints that were read.
	ObjectCount   int       `json:"objects"`
	Bytes         int64     `json:"bytes"`
	ManifestCount int       `json:"manifests"`
	Problems      []Problem `json:"problems"`
}

// Problem describes one missing or corrupt object.
type Problem struct {
	What string `json:"what"`
	// Affects names the studies and tags from which the object is reachable.
	Affects []string `json:"affects,omitempty"`
	// Fix tells the user how to repair it.
	Fix string `json:"mend"`
	// Fixed is true for a corrupt checkpoint that Verify has discarded.
	Fixed bool `json:"mended,omitempty"`
}

const (
	fixUnreachable = `nothing needs it, and "isosweep artifacts gc" removes it`
	fixResult      = "run a study that has it again, or copy it from another store"
	fixCheckpoint  = `training never uses it; "isosweep artifacts verify --discard" removes it`
	fixStudy       = `run the study again, and if that is not enough "isosweep artifacts rm --earlier" it; or rm it altogether`
	fixTag         = "run its study again and give the tag with --force, or remove it with --delete"
)

// Verify checks everything that is reachable from the study or tag with the name, or the whole store if name is "".
// With discard it deletes the corrupt checkpoints that it finds.
func Verify(ctx context.Context, store *artifacts.Store, name string, discard bool) (VerifyReport, error) {
	scan := &storeScan{store: store}
	report := VerifyReport{Problems: []Problem{}}
	isWholeStore := name == ""
	roots, err := scan.readRoots(ctx)
	if err == nil && !isWholeStore {
		roots, err = selectRoots(roots, name)
	}
	if err != nil {
		return report, err
	}
	if err := scan.readContents(ctx, roots); err != nil {
		return report, err
	}
	reachable := newReachableSet()
	for _, r := range roots {
		reachable.addAll(r.reachableSet)
		report.addReadErrors(r)
	}
	for _, artifact := range scan.index.listLatestFirst() {
		isReachable := reachable.keys[artifact.Key]
		if isReachable || isWholeStore {
			report.ManifestCount++
		}
		if artifact.readErr != nil && !isReachable && isWholeStore {
			report.Problems = append(report.Problems, Problem{What: artifact.readErr.Error(), Fix: fixUnreachable})
		}
	}
	checks := slices.Concat(scan.listBlobChecks(reachable, isWholeStore), scan.listCheckpointChecks(reachable, isWholeStore))
	err = parallel.For(ctx, len(checks), parallel.StoreRequests, func(ctx context.Context, i int) error {
		return checks[i].run(ctx, store, discard)
	})
	if err != nil {
		return report, err
	}
	for _, check := range checks {
		report.ObjectCount++
		report.Bytes += check.Size
		if errors.Is(check.err, artifacts.ErrCorrupt) || check.err != nil && check.required {
			report.Problems = append(report.Problems, scan.describeProblem(check, roots, discard))
		}
	}
	return report, nil
}

// selectRoots returns the study and the tag that have the name, or an InputError if there is neither.
func selectRoots(roots []*root, name string) ([]*root, error) {
	var selected []*root
	var allNames []string
	for _, r := range roots {
		_, rootName, _ := strings.Cut(r.name, " ")
		allNames = append(allNames, rootName)
		if rootName == name {
			selected = append(selected, r)
		}
	}
	if len(selected) == 0 {
		return nil, config.BadInput("the store has no study or tag %q.%s", name, param.Suggest(name, allNames))
	}
	return selected, nil
}

// addReadErrors adds a problem for each of a root's unreadable records. Roots that share a record share its problem.
func (v *VerifyReport) addReadErrors(r *root) {
	for _, err := range r.readErrs {
		if i := slices.IndexFunc(v.Problems, func(p Problem) bool { return p.What == err.Error() }); i >= 0 {
			v.Problems[i].Affects = append(v.Problems[i].Affects, r.name)
			continue
		}
		problem := Problem{What: err.Error(), Affects: []string{r.name}, Fix: fixStudy}
		if errors.Is(err, artifacts.ErrFormat) {
			problem.Fix = "upgrade isosweep"
		} else if strings.HasPrefix(r.name, "tag ") {
			problem.Fix = fixTag
		}
		v.Problems = append(v.Problems, problem)
	}
}

// objectCheck is the verification of one blob or checkpoint.
type objectCheck struct {
	artifacts.Object
	// digest is set for a blob, and checkpoint for a checkpoint.
	digest     string
	checkpoint *artifacts.StoredCheckpoint
	// required makes it a problem if the object is missing. Other objects may be deleted while Verify runs.
	required bool
	// err is the result of verifying the object.
	err error
}

// run verifies the object. A missing or corrupt object only sets c.err; any other error is returned and ends Verify.
func (c *objectCheck) run(ctx context.Context, store *artifacts.Store, discard bool) error {
	c.err = store.VerifyObject(ctx, c.Object)
	if !artifacts.IsMissingOrCorrupt(c.err) {
		return c.err
	}
	if c.checkpoint != nil && discard {
		return store.DiscardCheckpoint(ctx, *c.checkpoint)
	}
	return nil
}

// listBlobChecks covers the required blobs, the stored copies of reachable downloads and, if requested, the unreachable
// blobs. It omits a blob that is reachable only because a step read it before it was recomputed.
func (s *storeScan) listBlobChecks(reachable reachableSet, includeUnreachable bool) []*objectCheck {
	digests := slices.AppendSeq(slices.Collect(maps.Keys(reachable.blobs)), maps.Keys(s.blobs))
	slices.Sort(digests)
	var checks []*objectCheck
	for _, digest := range slices.Compact(digests) {
		required, isReachable := reachable.blobs[digest]
		storedBlob, isStored := s.blobs[digest]
		isReachableDownload := isStored && isReachable && catalog.IsDownloadable(digest)
		isGarbage := isStored && !isReachable
		if required || isReachableDownload || isGarbage && includeUnreachable {
			object := artifacts.BlobObject(digest)
			object.Size = storedBlob.Size
			checks = append(checks, &objectCheck{Object: object, digest: digest, required: required})
		}
	}
	return checks
}

func (s *storeScan) listCheckpointChecks(reachable reachableSet, includeUnreachable bool) []*objectCheck {
	var checks []*objectCheck
	for _, checkpoint := range s.checkpoints {
		if includeUnreachable || reachable.trajectories[checkpoint.Trajectory] {
			checks = append(checks, &objectCheck{Object: checkpoint.Object, checkpoint: &checkpoint})
		}
	}
	return checks
}

// describeProblem returns the problem of a failed check. discarded is true if Verify deletes corrupt checkpoints.
func (s *storeScan) describeProblem(check *objectCheck, roots []*root, discarded bool) Problem {
	problem := Problem{What: fmt.Sprintf("%s is %v", check.Name, check.err), Fix: fixResult}
	for _, r := range roots {
		_, isReachableBlob := r.blobs[check.digest]
		if isReachableBlob || check.checkpoint != nil && r.needsCheckpoint(*check.checkpoint) {
			problem.Affects = append(problem.Affects, r.name)
		}
	}
	for _, artifact := range s.index.Search(check.digest, "") {
		for outputName, digest := range artifact.Outputs {
			if digest == check.digest {
				problem.What = fmt.Sprintf("%s, the %s of %s %.12s, is %v", check.Name, outputName, artifact.Kind, artifact.Key, check.err)
			}
		}
	}
	switch {
	case check.checkpoint != nil && discarded:
		problem.Fix = "it has been removed"
		problem.Fixed = true
	case len(problem.Affects) == 0:
		problem.Fix = fixUnreachable
	case check.checkpoint != nil:
		problem.Fix = fixCheckpoint
	}
	return problem
}
