package executor

import (
	"context"
	"errors"
	"fmt"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/ml/training"
)

// ReadInputManifest returns the manifest of the input step called input.
func (c *StepContext) ReadInputManifest(ctx context.Context, input string) (artifacts.Manifest, error) {
	key, exists := c.Inputs[input]
	if !exists {
		return artifacts.Manifest{}, fmt.Errorf("the %s step lacks its input %q", c.Kind, input)
	}
	if earlier := c.earlierSteps.Get(input); earlier.Key == key {
		return earlier, nil
	}
	manifest, err := c.Store.GetManifest(ctx, key)
	if err != nil {
		return manifest, fmt.Errorf("the result of the %s step: %w", input, WrapStoreError(err))
	}
	return manifest, nil
}

// ResolveInput returns the digest of the output called blob of the input step called input, and records it in the manifest.
// It returns training.ErrDiverged if that step diverged or, for a nested method, its fit.
func (c *StepContext) ResolveInput(ctx context.Context, input, blob string) (digest string, err error) {
	var manifest artifacts.Manifest
	if fitInput := catalog.GetFitInputName(input); c.Inputs[fitInput] != "" {
		manifest, err = c.ReadInputManifest(ctx, fitInput)
	}
	if err == nil && !manifest.Diverged {
		manifest, err = c.ReadInputManifest(ctx, input)
	}
	if err != nil {
		return "", err
	}
	if manifest.Diverged {
		c.AddWarning("its %s step diverged", input)
		return "", training.ErrDiverged
	}
	if blob == catalog.EmbeddingsBlob && manifest.Outputs[blob] == "" {
		return "", errors.New("the command whose embeddings it needs wrote none; that must write outputs/train.npy, validation.npy and test.npy")
	}
	c.manifest.Inputs[jobstate.InputName(input, blob)] = manifest.Outputs[blob]
	return manifest.Outputs[blob], nil
}

// ReadInput returns the contents of the blob that ResolveInput finds.
func (c *StepContext) ReadInput(ctx context.Context, input, blob string) ([]byte, error) {
	digest, err := c.ResolveInput(ctx, input, blob)
	if err != nil {
		return nil, err
	}
	return c.ReadBlob(ctx, digest)
}

// ReadFile returns the contents of the entry of the step's Files called name, and records its digest in the manifest.
func (c *StepContext) ReadFile(ctx context.Context, name string) ([]byte, error) {
	c.manifest.Inputs[name] = c.Files[name]
	return c.ReadBlob(ctx, c.Files[name])
}

// ReadBlob returns the contents of any blob in the store.
func (c *StepContext) ReadBlob(ctx context.Context, digest string) ([]byte, error) {
	data, err := c.Store.GetBlob(ctx, digest)
	return data, WrapStoreError(err)
}
