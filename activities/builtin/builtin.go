// Package builtin has an executor for each entry of catalog.StepKinds that runs no command. An executor loads its
// inputs, calls a package under ml, and sets its outputs.
package builtin

import (
	"context"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/cache"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/pretrained"
)

// Resources holds the settings and caches that the executors of one worker share.
type Resources struct {
	// DataMemory limits the bytes of cached datasets. Those in use and the most recent one are kept regardless.
	DataMemory int64
	// Mirrors, if not empty, replaces the mirrors in the catalog.
	Mirrors []string
	Hub     pretrained.Hub
	// Downloader keeps partial downloads, from the mirrors and the Hub, between attempts.
	Downloader datasets.Downloader

	datasets cache.Cache[*datasets.Dataset]
	// references has an entry for each held-out split of a dataset.
	references cache.Cache[referenceNeighborhoods]
	// referenceErrors has an entry for each dataset or input, and latent size.
	referenceErrors cache.Cache[map[string]float64]
}

// listStepFunctions returns the function that computes each kind of step.
func listStepFunctions() map[string]stepFunction {
	return map[string]stepFunction{
		catalog.DataKind:       prepareDataset,
		catalog.FitKind:        fitModel,
		catalog.ScoreKind:      scoreModel,
		catalog.ProjectKind:    projectEmbeddings,
		catalog.BaselineKind:   scoreFeatureNetwork,
		catalog.GraphKind:      buildGraph,
		catalog.GMMKind:        fitMixture,
		catalog.SimCLRKind:     trainSimCLR,
		catalog.ClassifierKind: trainClassifier,
		catalog.WeightsKind:    importWeights,
		catalog.EncoderKind:    importEncoder,
	}
}

// stepFunction is the body of an executor.
type stepFunction func(context.Context, *stepRun) error

// stepRun is one call of an executor.
type stepRun struct {
	*executor.StepContext
	resources *Resources
	// loadDataset sets sourceDataset, which has the rows of the data step even if the method has an input, and its digest.
	sourceDataset *datasets.Dataset
	datasetDigest string
}

// NewExecutors returns the executor of each kind of step.
func (r *Resources) NewExecutors() map[string]executor.Executor {
	executors := map[string]executor.Executor{}
	for kind, function := range listStepFunctions() {
		executors[kind] = executor.Func(func(ctx context.Context, step *executor.StepContext) error {
			return function(ctx, &stepRun{StepContext: step, resources: r})
		})
	}
	return executors
}

// LoadDataset returns the rows of a step that another package executes, as the built-in steps get them. A fit also
// inherits the result warnings of its input method.
func (r *Resources) LoadDataset(ctx context.Context, step *executor.StepContext) (*datasets.Dataset, error) {
	s := &stepRun{StepContext: step, resources: r}
	data, err := s.loadDataset(ctx, nil)
	if err != nil || s.Kind != catalog.FitKind {
		return data, err
	}
	return data, s.inheritResultWarnings(ctx)
}

// GetDataBytes returns the size of the cached datasets.
func (r *Resources) GetDataBytes() int64 { return r.datasets.Size() }

// loadDataset returns the dataset of the step's data input, which concurrent steps share and must not modify. If the
// step's method has an input, the rows are that method's embeddings. Unless params is nil, it also decodes the step's parameters into it.
func (s *stepRun) loadDataset(ctx context.Context, params any) (*datasets.Dataset, error) {
	if params != nil {
		if err := s.DecodeParams(params); err != nil {
			return nil, err
		}
	}
	digest, err := s.ResolveInput(ctx, catalog.DataKind, catalog.DatasetBlob)
	if err != nil {
		return nil, err
	}
	data, release, err := s.resources.datasets.Acquire(digest, s.resources.DataMemory, func() (*datasets.Dataset, int64, error) {
		file, err := s.ReadBlob(ctx, digest)
		if err != nil {
			return nil, 0, err
		}
		data, err := datasets.Unmarshal(file)
		return data, int64(len(file)), err
	})
	s.AddCleanup(release)
	s.sourceDataset, s.datasetDigest = data, digest
	if err == nil && s.Inputs[catalog.InputKey] != "" {
		data, err = s.replaceRowsByInput(ctx, data)
	}
	s.RestartTimer() // The step's duration should not depend on whether the dataset was cached.
	return data, err
}

// marshaler is a model that can be stored.
type marshaler interface{ Marshal() ([]byte, error) }

// setModelOutput makes model the step's ModelBlob.
func (s *stepRun) setModelOutput(model marshaler) error {
	file, err := model.Marshal()
	s.SetOutput(catalog.ModelBlob, file)
	return err
}
