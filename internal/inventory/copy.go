package inventory

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/parallel"
)

// CopyStats counts what a Copier has copied.
type CopyStats struct {
	// ResultCount counts the manifests that were written, and Present counts the manifests that the destination already had.
	ResultCount  int `json:"results"`
	PresentCount int `json:"present"`
	// DifferentKeys holds the keys for which the destination keeps its own result, whose outputs differ.
	DifferentKeys []string `json:"different,omitempty"`
	// ObjectCount and Bytes count the blobs and checkpoints that were written.
	ObjectCount int   `json:"objects"`
	Bytes       int64 `json:"bytes"`
}

// Copier copies everything that is reachable from a study or a tag to another store. It skips the objects of which the
// destination has a valid copy, so repeating an interrupted copy resumes it.
type Copier struct {
	From, To *artifacts.Store
	// Progress, if set, is called after each object, by one goroutine at a time.
	Progress func(CopyStats)

	mu    sync.Mutex
	stats CopyStats
}

// CopyStudy copies the objects that are reachable from a submission. It then calls writeRecord, which adds the study
// to the destination, while a pin still protects those objects from gc.
func (c *Copier) CopyStudy(ctx context.Context, submission artifacts.Submission, writeRecord func(CopyStats) error) (CopyStats, error) {
	scan := &storeScan{store: c.From}
	submission.Round = 0 // This skips the earlier rounds' plans, since the last one has all jobs.
	r, err := scan.readStudyRoot(ctx, submission.Study, []artifacts.Submission{submission})
	if err != nil {
		return CopyStats{}, err
	}
	return c.copyRoot(ctx, scan, r, writeRecord)
}

// CopyTag is CopyStudy for a tag.
func (c *Copier) CopyTag(ctx context.Context, tag artifacts.Tag, writeRecord func(CopyStats) error) (CopyStats, error) {
	return c.copyRoot(ctx, &storeScan{store: c.From}, newTagRoot(tag), writeRecord)
}

func (c *Copier) copyRoot(ctx context.Context, scan *storeScan, r *root, writeRecord func(CopyStats) error) (CopyStats, error) {
	err := scan.readContents(ctx, []*root{r})
	if err == nil && len(r.readErrs) > 0 {
		err = r.readErrs[0]
	}
	if err == nil {
		err = c.To.WithPin(ctx, r.buildPin(), func() error {
			if err := c.copyObjects(ctx, scan, r); err != nil {
				return err
			}
			if err := c.copyLogs(ctx, scan, r); err != nil {
				return err
			}
			if err := c.copyManifests(ctx, scan, r); err != nil {
				return err
			}
			return writeRecord(c.stats)
		})
	}
	if artifacts.IsMissingOrCorrupt(err) {
		err = fmt.Errorf(`%s is damaged in the source store (%w); run "isosweep artifacts verify" there to see how to repair it`, r.name, err)
	}
	return c.stats, err
}

// copyObjects copies the blobs and checkpoints that are reachable from r.
func (c *Copier) copyObjects(ctx context.Context, scan *storeScan, r *root) error {
	var objects []artifacts.Object
	isRequired := map[string]bool{}
	for digest, required := range r.blobs {
		blob := artifacts.BlobObject(digest)
		objects = append(objects, blob)
		isRequired[blob.Name] = required
	}
	for _, checkpoint := range scan.checkpoints {
		if r.needsCheckpoint(checkpoint) {
			objects = append(objects, checkpoint.Object)
		}
	}
	return parallel.For(ctx, len(objects), parallel.StoreRequests, func(ctx context.Context, i int) error {
		size, err := c.To.CopyObject(ctx, c.From, objects[i])
		if artifacts.IsMissingOrCorrupt(err) && !isRequired[objects[i].Name] {
			return nil
		}
		if err == nil && size > 0 {
			c.updateStats(func(stats *CopyStats) {
				stats.ObjectCount++
				stats.Bytes += size
			})
		}
		return err
	})
}

// copyLogs copies the logs that are reachable from r, except where the destination has its own.
func (c *Copier) copyLogs(ctx context.Context, scan *storeScan, r *root) error {
	return parallel.For(ctx, len(scan.logs), parallel.StoreRequests, func(ctx context.Context, i int) error {
		trajectory := path.Base(scan.logs[i].Name)
		if !r.trajectories[trajectory] {
			return nil
		}
		if existing, err := c.To.GetLog(ctx, trajectory); err != nil || existing.Size > 0 {
			return err
		}
		log, err := c.From.GetLog(ctx, trajectory)
		if err != nil {
			return err
		}
		return c.To.PutLog(ctx, trajectory, log)
	})
}

func (c *Copier) copyManifests(ctx context.Context, scan *storeScan, r *root) error {
	keys := slices.Sorted(maps.Keys(r.keys))
	keys = slices.DeleteFunc(keys, func(key string) bool { return scan.index[key] == nil })
	return parallel.For(ctx, len(keys), parallel.StoreRequests, func(ctx context.Context, i int) error {
		return c.copyManifest(ctx, scan.index[keys[i]])
	})
}

// copyManifest copies a manifest unless the destination has a valid result for its key, on which others may depend.
func (c *Copier) copyManifest(ctx context.Context, artifact *Artifact) error {
	existing, err := c.To.GetManifest(ctx, artifact.Key)
	hasSameOutputs := maps.Equal(existing.Outputs, artifact.Outputs)
	if err == nil && !hasSameOutputs {
		err = c.To.VerifyOutputs(ctx, existing)
	}
	if err == nil {
		c.updateStats(func(stats *CopyStats) {
			stats.PresentCount++
			if !hasSameOutputs {
				stats.DifferentKeys = append(stats.DifferentKeys, artifact.Key)
			}
		})
		return nil
	}
	if !artifacts.IsMissingOrCorrupt(err) {
		return err
	}
	manifest, err := artifact.readCurrentManifest(ctx, c.From)
	if err != nil {
		return err
	}
	manifest.Generation = existing.Generation + 1
	if err := c.To.PutManifest(ctx, manifest); err != nil {
		return err
	}
	c.updateStats(func(stats *CopyStats) { stats.ResultCount++ })
	return nil
}

func (c *Copier) updateStats(update func(*CopyStats)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	update(&c.stats)
	if c.Progress != nil {
		c.Progress(c.stats)
	}
}
