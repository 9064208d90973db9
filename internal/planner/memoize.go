package planner

import (
	"errors"
	"fmt"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/step"
)

// memoizedResolver is the Resolver of a search. In round 0 it records each result of source in the plan. Later rounds are
// planned by a worker, which has no access to the user's files: source is then nil, and only recorded results are available.
type memoizedResolver struct {
	search *step.Search
	source Resolver
}

func (r *memoizedResolver) ResolveDataset(name, path string) (map[string]catalog.File, error) {
	return memoize(r, &r.search.Datasets, name+":"+path, func() (map[string]catalog.File, error) {
		return r.source.ResolveDataset(name, path)
	})
}

func (r *memoizedResolver) ResolveCustomDataset(config.Dataset) (string, step.Dataset, error) {
	return "", step.Dataset{}, errors.New("a custom dataset cannot be read after the search has begun")
}

func (r *memoizedResolver) ResolveCommandFiles(map[string]string) (string, error) {
	return "", errors.New("the files of a command cannot be read after the search has begun")
}

func (r *memoizedResolver) ResolveConstraints(key, path string) (string, error) {
	return memoize(r, &r.search.Files, key+":"+path, func() (string, error) { return r.source.ResolveConstraints(key, path) })
}

func (r *memoizedResolver) ResolveDigest(reference string) (string, error) {
	return memoize(r, &r.search.Files, reference, func() (string, error) { return r.source.ResolveDigest(reference) })
}

func (r *memoizedResolver) ResolveBackbone(reference string) (catalog.Backbone, error) {
	return memoize(r, &r.search.Backbones, reference, func() (catalog.Backbone, error) { return r.source.ResolveBackbone(reference) })
}

// memoize returns the value under key in *values. If there is none, it calls load and records the result.
func memoize[T any](r *memoizedResolver, values *map[string]T, key string, load func() (T, error)) (T, error) {
	value, isRecorded := (*values)[key]
	if isRecorded {
		return value, nil
	}
	if r.source == nil {
		return value, fmt.Errorf("%s was not read when the study was submitted", key)
	}
	value, err := load()
	if err != nil {
		return value, err
	}
	if *values == nil {
		*values = map[string]T{}
	}
	(*values)[key] = value
	return value, nil
}
