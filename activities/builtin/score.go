package builtin

import (
	"context"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/scores"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/training"
	"github.com/isosweep/isosweep/step"
)

// splitEmbeddings maps the name of a split to the embeddings of its rows.
type splitEmbeddings = map[string]matrix.Dense

// scoreModel outputs the embeddings of all rows under a trial's model, and records the scores of the held-out splits.
func scoreModel(ctx context.Context, s *stepRun) error {
	if s.Params["model"] == catalog.CommandModel {
		return scoreCommandOutputs(ctx, s)
	}
	var params struct{ Model string }
	data, err := s.loadDataset(ctx, &params)
	if err != nil {
		return err
	}
	file, err := s.ReadInput(ctx, catalog.FitKind, catalog.ModelBlob)
	if err != nil {
		return err
	}
	model, err := models.Load(params.Model, file)
	if err != nil {
		return err
	}
	embeddings, err := embedSplits(data, func(split datasets.NamedSplit) (matrix.Dense, error) {
		if model.NeedsTrainingRows() && split.Name == "train" {
			return model.Embedding, nil
		}
		return model.Encode(ctx, s.Device, data.Train.Rows, split.Rows)
	})
	if err != nil {
		return err
	}
	if err := s.scoreEmbeddings(ctx, data, embeddings); err != nil {
		return err
	}
	if model.Parametric != nil && params.Model != catalog.RawModel {
		if err := s.scoreDecoder(ctx, model, data, embeddings); err != nil {
			return err
		}
	}
	if catalog.LookupModel(params.Model).IsNetwork && data.IsCustom {
		if err := s.recordReferenceErrors(ctx, data, model.Latent); err != nil {
			return err
		}
	}
	return s.setEmbeddingsOutput(embeddings)
}

// scoreFeatureNetwork records the scores that the features of a metric's network get as an embedding.
func scoreFeatureNetwork(ctx context.Context, s *stepRun) error {
	// Features is the name of both the input step and the metric.
	var params struct{ Features string }
	data, err := s.loadDataset(ctx, &params)
	if err != nil {
		return err
	}
	file, err := s.ReadInput(ctx, params.Features, catalog.ModelBlob)
	if err != nil {
		return err
	}
	network, err := models.Metric{Name: params.Features}.LoadFeatureNetwork(file, getSpace(data))
	if err != nil {
		return err
	}
	features, err := embedSplits(data, func(split datasets.NamedSplit) (matrix.Dense, error) {
		return network.Features(ctx, s.Device, split.Rows)
	})
	if err != nil {
		return err
	}
	s.SetValue(step.WidthValue, float64(features["train"].Cols))
	return s.scoreEmbeddings(ctx, data, features)
}

// embedSplits calls embed for each split that has rows. It returns training.ErrDiverged if an embedding is not finite.
func embedSplits(data *datasets.Dataset, embed func(datasets.NamedSplit) (matrix.Dense, error)) (splitEmbeddings, error) {
	embeddings := splitEmbeddings{}
	for _, split := range data.Splits() {
		if split.Rows.Len() == 0 {
			embeddings[split.Name] = matrix.New(0, embeddings["train"].Cols)
			continue
		}
		embedding, err := embed(split)
		if err != nil {
			return nil, err
		}
		if !embedding.Finite() {
			return nil, training.ErrDiverged
		}
		embeddings[split.Name] = embedding
	}
	return embeddings, nil
}

func (s *stepRun) setEmbeddingsOutput(embeddings splitEmbeddings) error {
	file, err := tensorfile.MarshalMatrices(embeddings)
	s.SetOutput(catalog.EmbeddingsBlob, file)
	return err
}

// scoreEmbeddings records the scores that need no decoder. Neighborhoods are compared with those in the dataset's own rows,
// also if the method has an input.
func (s *stepRun) scoreEmbeddings(ctx context.Context, data *datasets.Dataset, embeddings splitEmbeddings) error {
	for _, split := range listHeldOutSplits(s.sourceDataset) {
		if err := s.scoreNeighborhoods(ctx, split, embeddings[split.Name]); err != nil {
			return err
		}
	}
	if len(data.Train.Labels) == 0 {
		return nil
	}
	return s.scoreKNN(ctx, data, embeddings)
}

// scoreKNN records accK, the accuracy of a K-nearest-neighbor classifier on the embeddings of the training rows.
func (s *stepRun) scoreKNN(ctx context.Context, data *datasets.Dataset, embeddings splitEmbeddings) error {
	knn, err := scores.NewKNN(embeddings["train"], data.Train.Labels)
	if err != nil {
		return err
	}
	neighborCounts := []int{1, 5, 10, 20}
	for _, split := range listHeldOutSplits(data) {
		accuracies, err := knn.Accuracy(ctx, s.Device, embeddings[split.Name], split.Labels, neighborCounts)
		if err != nil {
			return err
		}
		for i, k := range neighborCounts {
			s.SetScore(split.Name, fmt.Sprint("acc", k), accuracies[i])
		}
	}
	return nil
}

// listHeldOutSplits returns the validation split, if it has rows, and the test split.
func listHeldOutSplits(data *datasets.Dataset) []datasets.NamedSplit {
	return slices.DeleteFunc(data.Splits(), func(split datasets.NamedSplit) bool {
		return split.Name == "train" || split.Name == "validation" && split.Rows.Len() == 0
	})
}

// sampleIndices returns up to maxCount random indices below rowCount. They are the same for every trial.
func sampleIndices(rowCount, maxCount int) []int {
	return random.Stream(0, "scores", 0).Perm(rowCount)[:min(rowCount, maxCount)]
}
