// Package models is the registry of models and metrics. It fits and loads each by the name that a study gives it, behind
// one interface.
package models

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/pretrained"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// definition implements one model.
type definition struct {
	fit func(context.Context, *FitRequest) (*FitResult, error)
	// load parses the File of a FitResult.
	load func(file []byte) (*Model, error)
}

func listDefinitions() map[string]definition {
	return map[string]definition{
		"ae":     defineAutoencoder(false),
		"irae":   defineAutoencoder(false),
		"vae":    defineAutoencoder(true),
		"irvae":  defineAutoencoder(true),
		"umap":   {fit: fitUMAP, load: loadUMAP},
		"tsne":   {fit: fitTSNE, load: loadTSNE},
		"isomap": defineManifold(manifold.Isomap),
		"le":     defineManifold(manifold.Laplacian),
		"lle":    defineManifold(manifold.LLE),
		"raw":    {fit: fitRaw, load: loadRaw},
		"pca":    defineLinear(fitOnRows(linear.PCA)),
		"mds":    defineLinear(fitOnRows(linear.MDS)),
		"ica":    defineLinear(fitOnRows(linear.ICA)),
		"lpp":    defineLinear(fitOnGraph(linear.LPP)),
		"npe":    defineLinear(fitOnGraph(linear.NPE)),
		"rca":    defineLinear(fitRCA),
		"itml":   defineLinear(fitITML),

		"simclr":     defineFeatureModel("simclr", "simclr"),
		"classifier": defineFeatureModel("classifier", "classifier"),
		"encoder":    defineFeatureModel("encoder", "encoder"),
	}
}

var getDefinitions = sync.OnceValue(func() map[string]definition {
	definitions := listDefinitions()
	for _, name := range pretrained.ListNames() {
		definitions[name] = defineFeatureModel(name, "weights")
	}
	return definitions
})

func lookupDefinition(name string) (definition, error) {
	found, isKnown := getDefinitions()[name]
	if !isKnown {
		return found, fmt.Errorf("there is no model %q; a later release may have it", name)
	}
	return found, nil
}

// Fit fits the model called name on the training rows of request.Data. The result's File includes the data's scaling.
func Fit(ctx context.Context, name string, request *FitRequest) (*FitResult, error) {
	definition, err := lookupDefinition(name)
	if err != nil {
		return nil, err
	}
	result, err := definition.fit(ctx, request)
	if err != nil {
		return nil, err
	}
	result.File, err = tensorfile.Extend(result.File, request.Data.Scaling.Put)
	return result, err
}

// Load parses the file that Fit returned for the model called name.
func Load(name string, file []byte) (*Model, error) {
	definition, err := lookupDefinition(name)
	if err != nil {
		return nil, err
	}
	reader, err := tensorfile.Open(file, &struct{}{})
	if err != nil {
		return nil, err
	}
	model, err := definition.load(file)
	if err != nil {
		return nil, err
	}
	model.Scaling = datasets.ReadScaling(reader)
	return model, reader.Err()
}

// ListNames returns the sorted names of the models.
func ListNames() []string { return slices.Sorted(maps.Keys(getDefinitions())) }
