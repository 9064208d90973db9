package builtin

import (
	"context"
	"errors"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/umap"
)

// projectEmbeddings maps a trial's test embeddings to a plane for figures. It uses UMAP with the defaults of umap-learn.
func projectEmbeddings(ctx context.Context, s *stepRun) error {
	score, err := s.ReadInputManifest(ctx, catalog.ScoreKind)
	if err != nil || !score.Diverged && score.Outputs[catalog.EmbeddingsBlob] == "" { // A command need not write embeddings.
		return err
	}
	file, err := s.ReadInput(ctx, catalog.ScoreKind, catalog.EmbeddingsBlob)
	if err != nil {
		return err
	}
	testEmbeddings, err := tensorfile.ReadMatrix(file, "test")
	if err != nil {
		return err
	}
	projection, err := umap.Fit(ctx, s.Device, testEmbeddings, umap.Options{Dimensions: 2, Neighbors: 15, MinDist: 0.1})
	if errors.Is(err, umap.ErrTooFewRows) { // Nearly all embeddings are identical. That must not fail the trial.
		s.AddWarning("its embeddings have no projection: %v", err)
		return nil
	}
	if err != nil {
		return err
	}
	for _, warning := range projection.Warnings {
		s.AddWarning("in its UMAP projection, %s", warning)
	}
	return s.setEmbeddingsOutput(splitEmbeddings{"test": projection.Embedding})
}
