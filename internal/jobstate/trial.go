package jobstate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/step"
)

// Trial holds the job and the manifests of a finished trial.
type Trial struct {
	Job        step.Job
	Fit, Score artifacts.Manifest
}

// FindTrial returns the finished trial that id, a tag or a prefix of its key, refers to.
func FindTrial(ctx context.Context, store *artifacts.Store, id string) (*Trial, error) {
	key, referenced, err := resolveReference(ctx, store, id)
	if err != nil {
		return nil, err
	}
	if findNetworkKey(key, referenced) != "" {
		return nil, config.BadInput("%s is a feature network and not a trial; a study can use it as \"metric: encoder, encoder: %[1]s\"", id)
	}
	return loadTrial(ctx, store, key, referenced)
}

// Model is a stored model that a study can import as an encoder, and a tag can name.
type Model struct {
	// Key identifies the trial, the baseline or the network that the reference named.
	Key string
	// Manifest is the manifest of the step that has the model among its outputs.
	Manifest artifacts.Manifest
}

// FindModel returns the model that id refers to. Unlike FindTrial it also accepts a feature network, or its baseline.
func FindModel(ctx context.Context, store *artifacts.Store, id string) (Model, error) {
	key, referenced, err := resolveReference(ctx, store, id)
	if err != nil {
		return Model{}, err
	}
	networkKey := findNetworkKey(key, referenced)
	if networkKey == "" {
		trial, err := loadTrial(ctx, store, key, referenced)
		if err != nil {
			return Model{}, err
		}
		// The model simclr or classifier only wraps the network of the step with its name.
		modelName, _ := referenced.Params["model"].(string)
		if !catalog.StepKinds()[modelName].IsFeatureNetwork {
			return Model{Key: key, Manifest: trial.Fit}, nil
		}
		networkKey = trial.Job.GetStep(catalog.FitKind).Inputs[modelName]
	}
	manifest, err := store.GetManifest(ctx, networkKey)
	if manifest.Diverged {
		err = config.BadInput("network %s diverged, so it has no model", id)
	}
	return Model{Key: key, Manifest: manifest}, ExplainCorruption(err)
}

// findNetworkKey returns key if s, the step with that key, trains a feature network. If s is a baseline, it returns the
// key of the network that s scores. Otherwise it returns "".
func findNetworkKey(key string, s step.Step) string {
	if catalog.StepKinds()[s.Kind].IsFeatureNetwork {
		return key
	}
	if s.Kind == catalog.BaselineKind {
		input, _ := s.Params["features"].(string)
		return s.Inputs[input]
	}
	return ""
}

func newUnknownIDError(id string) error {
	return config.BadInput("no finished trial has the ID %.12s; \"isosweep status STUDY\" shows the state of each", id)
}

// resolveReference returns the key and the step of the result that reference, a tag or an ID, refers to.
func resolveReference(ctx context.Context, store *artifacts.Store, reference string) (key string, s step.Step, err error) {
	id, err := ResolveID(ctx, store, reference)
	if err != nil {
		return "", s, err
	}
	keys, err := store.ListKeys(ctx, id)
	switch {
	case err != nil:
		return "", s, err
	case len(keys) > 1:
		return "", s, config.BadInput("several results have an ID that starts with %s; give more of it", id)
	case len(keys) == 0:
		return "", s, newUnknownIDError(id)
	}
	s, err = readStep(ctx, store, keys[0])
	return keys[0], s, err
}

func loadTrial(ctx context.Context, store *artifacts.Store, key string, score step.Step) (*Trial, error) {
	if score.Kind != catalog.ScoreKind {
		return nil, newUnknownIDError(key)
	}
	fit, err := readStep(ctx, store, score.Inputs[catalog.FitKind])
	if err != nil {
		return nil, err
	}
	job := step.Job{Key: key, Steps: []step.Step{fit, score}}
	result, err := Lookup(ctx, store, job, false)
	switch {
	case err != nil:
		return nil, err
	case !result.Done:
		return nil, ExplainCorruption(result.MissingErr)
	case result.Diverged():
		return nil, config.BadInput("trial %s diverged, so it has no model", job.ID())
	}
	return &Trial{Job: job, Fit: result.Manifests.Get(catalog.FitKind), Score: result.Manifests.Get(catalog.ScoreKind)}, nil
}

// ResolveID returns reference in lower case if it is an ID, and otherwise the key that the tag of that name refers to.
func ResolveID(ctx context.Context, store *artifacts.Store, reference string) (string, error) {
	name := strings.ToLower(reference)
	if catalog.TrialReference.MatchString(name) {
		return name, nil
	}
	tags, err := store.ListTags(ctx)
	if err != nil {
		return "", err
	}
	if !slices.Contains(tags, name) {
		return "", config.BadInput("%q is neither a tag nor an ID, which is 6 or more hexadecimal digits; "+
			"\"isosweep results STUDY\" and \"isosweep artifacts ls\" show IDs.%s", name, param.Suggest(name, tags))
	}
	tag, err := store.GetTag(ctx, name)
	if artifacts.IsMissingOrCorrupt(err) {
		return "", fmt.Errorf("the tag %s is corrupt (%w); tag its trial again", name, err)
	}
	return tag.Trial, err
}

func readStep(ctx context.Context, store *artifacts.Store, key string) (s step.Step, err error) {
	m, err := store.GetManifest(ctx, key)
	if err != nil {
		return s, ExplainCorruption(err)
	}
	return s, json.Unmarshal(m.Step, &s)
}

// ExplainCorruption adds, to an error about a missing or corrupt part of a trial, how to rebuild that part.
func ExplainCorruption(err error) error {
	if artifacts.IsMissingOrCorrupt(err) {
		return fmt.Errorf("part of the trial is missing or corrupt (%w); run its study again to rebuild it", err)
	}
	return err
}
