package artifacts

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// Manifest records the result of one pipeline step.
type Manifest struct {
	Key string `json:"key"`
	// Generation is 1, and increases each time that a missing or corrupt result is recomputed.
	Generation int `json:"generation"`
	// Step is the description whose digest is Key.
	Step json.RawMessage `json:"step"`
	// Inputs and Outputs map names to the digests of the blobs that the step read and wrote.
	Inputs  map[string]string `json:"inputs,omitempty"`
	Outputs map[string]string `json:"outputs,omitempty"`
	// Values holds scores and counts.
	Values map[string]float64 `json:"values,omitempty"`
	// Diverged is true if training diverged. That is a result and not a failure, so the step is not retried.
	Diverged bool `json:"diverged,omitempty"`
	// Environments lists where the step ran. It has several entries if the step was resumed in a different one.
	Environments []Environment `json:"environments"`
	Host         string        `json:"host"`
	Finished     time.Time     `json:"finished"`
	// Seconds is the computation time, summed over all resumptions.
	Seconds float64 `json:"seconds"`
	// Warnings concern this computation, such as a resumption.
	Warnings []string `json:"notices,omitempty"`
	// ResultWarnings concern the result, and are displayed with it in every report.
	ResultWarnings []string `json:"caveats,omitempty"`
}

// Environment describes the software and hardware that must be equal for a computation to repeat bit for bit.
type Environment struct {
	Build   string `json:"build"`
	Backend string `json:"backend"`
	// GPU names the model and the driver's CUDA version, if the backend uses one.
	GPU     string `json:"gpu,omitempty"`
	CPU     string `json:"cpu"`
	Threads int    `json:"threads"`
}

func (e Environment) String() string {
	return fmt.Sprintf("build %s, %s, %s, threads %d", e.Build, strings.TrimSpace(e.Backend+" "+e.GPU), e.CPU, e.Threads)
}

func formatManifestPrefix(key string) string { return formatShardedName("manifests", key) }

// GetManifest returns a key's current manifest without reading its blobs. If it is missing or corrupt, the result's
// Generation is still the last one stored, or 0, so that the caller can publish the next.
func (s *Store) GetManifest(ctx context.Context, key string) (Manifest, error) {
	var manifest Manifest
	generation, err := s.readLastEntry(ctx, formatManifestPrefix(key), &manifest)
	manifest.Generation = generation
	return manifest, err
}

// VerifyOutputs checks the digest of each of a manifest's outputs, in bounded memory and bypassing the cache.
func (s *Store) VerifyOutputs(ctx context.Context, manifest Manifest) error {
	for _, name := range slices.Sorted(maps.Keys(manifest.Outputs)) {
		if err := checkDigest(s.openStoredBlob(ctx, manifest.Outputs[name])); err != nil {
			return fmt.Errorf("its %s: %w", name, err)
		}
	}
	return nil
}

// PublishFrom stores each of outputs with PutBlobFrom, sets manifest.Outputs to their digests, and stores manifest. If
// another writer has already published manifest.Generation, PublishFrom keeps the existing manifest and returns nil.
// If a gc runs meanwhile, PublishFrom waits for the gc and then stores outputs again.
func (s *Store) PublishFrom(ctx context.Context, manifest Manifest, outputs map[string]io.ReadSeeker) error {
	manifest.Outputs = map[string]string{}
	putOutputs := func() error {
		for name, source := range outputs {
			digest, err := s.PutBlobFrom(ctx, source)
			if err != nil {
				return err
			}
			manifest.Outputs[name] = digest
		}
		return nil
	}
	putManifest := func() error { return s.PutManifest(ctx, manifest) }
	// A pin costs two more writes, so the first attempt has none.
	isPublished, err := s.writeIfNoGC(ctx, putOutputs, putManifest)
	if isPublished || err != nil {
		return err
	}
	pin := Pin{Keys: []string{manifest.Key}, Blobs: slices.Collect(maps.Values(manifest.Outputs))}
	return s.WithPin(ctx, pin, func() error {
		if err := putOutputs(); err != nil {
			return err
		}
		return putManifest()
	})
}

// Publish is PublishFrom for outputs in memory.
func (s *Store) Publish(ctx context.Context, manifest Manifest, outputs map[string][]byte) error {
	sources := make(map[string]io.ReadSeeker, len(outputs))
	for name, data := range outputs {
		sources[name] = bytes.NewReader(data)
	}
	return s.PublishFrom(ctx, manifest, sources)
}

// PutManifest writes manifest unless its Generation exists. The caller holds a pin and has stored the outputs.
func (s *Store) PutManifest(ctx context.Context, manifest Manifest) error {
	return ignoreError(s.createEntry(ctx, formatManifestPrefix(manifest.Key), manifest.Generation, manifest), ErrExists)
}

// ListKeys returns the keys that have a manifest and start with prefix, which has at least two characters.
func (s *Store) ListKeys(ctx context.Context, prefix string) ([]string, error) {
	keys, err := s.backend.List(ctx, fmt.Sprintf("manifests/%.2s", prefix))
	return slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, prefix) }), err
}
