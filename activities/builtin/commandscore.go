package builtin

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// scoreCommandOutputs is scoreModel for a model that is a command. It records the built-in scores of the embeddings that the
// command wrote, if any, and the command's own scores.
func scoreCommandOutputs(ctx context.Context, s *stepRun) error {
	fit, err := s.ReadInputManifest(ctx, catalog.FitKind)
	if err != nil {
		return err
	}
	if fit.Outputs[catalog.EmbeddingsBlob] != "" || fit.Diverged {
		if err := s.scoreCommandEmbeddings(ctx); err != nil {
			return err
		}
	}
	if fit.Outputs[catalog.ScoresBlob] == "" {
		return nil
	}
	file, err := s.ReadInput(ctx, catalog.FitKind, catalog.ScoresBlob)
	if err != nil {
		return err
	}
	var scores map[string]float64
	if err := json.Unmarshal(file, &scores); err != nil {
		return err
	}
	var ignoredNames []string
	for _, key := range slices.Sorted(maps.Keys(scores)) {
		if _, name, _ := strings.Cut(key, "."); s.HasValue(key) {
			ignoredNames = append(ignoredNames, name)
		} else {
			s.SetValue(key, scores[key])
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(ignoredNames))) {
		s.AddResultWarnings("its own score " + name + " is ignored, since isosweep computes that score from its embeddings")
	}
	return nil
}

func (s *stepRun) scoreCommandEmbeddings(ctx context.Context) error {
	file, err := s.ReadInput(ctx, catalog.FitKind, catalog.EmbeddingsBlob)
	if err != nil {
		return err
	}
	data, err := s.loadDataset(ctx, nil)
	if err != nil {
		return err
	}
	embeddings, err := embedSplits(data, func(split datasets.NamedSplit) (matrix.Dense, error) {
		return tensorfile.ReadMatrix(file, split.Name)
	})
	if err != nil {
		return err
	}
	s.SetOutput(catalog.EmbeddingsBlob, file)
	return s.scoreEmbeddings(ctx, data, embeddings)
}
