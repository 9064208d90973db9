package builtin

import (
	"context"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// replaceRowsByInput returns a copy of data whose rows are the embeddings of the step's input method. The copy keeps the
// labels and the row IDs, and has no scaling.
func (s *stepRun) replaceRowsByInput(ctx context.Context, data *datasets.Dataset) (*datasets.Dataset, error) {
	file, err := s.ReadInput(ctx, catalog.InputKey, catalog.EmbeddingsBlob)
	if err != nil {
		return nil, err
	}
	embedded := &datasets.Dataset{Train: data.Train, Validation: data.Validation, Test: data.Test, Description: data.Description}
	embedded.Image = matrix.ImageShape{}
	embedded.Columns = nil
	embedded.Bounded = false
	for _, split := range embedded.Splits() {
		split.Rows, err = tensorfile.ReadMatrix(file, split.Name)
		if err != nil {
			return nil, err
		}
	}
	return embedded, nil
}

// ReadGuide implements models.FitEnvironment.
func (e fitEnvironment) ReadGuide(ctx context.Context, split string) (matrix.Dense, error) {
	file, err := e.ReadInput(ctx, catalog.GuideKey, catalog.EmbeddingsBlob)
	if err != nil {
		return matrix.Dense{}, err
	}
	return tensorfile.ReadMatrix(file, split)
}

// inheritResultWarnings copies the result warnings of the imported networks and nested methods that a fit reads, since they
// also apply to its model. A warning that held-out rows were trained on must reach the end of a chain.
func (s *stepRun) inheritResultWarnings(ctx context.Context) error {
	for _, source := range []struct{ input, prefix string }{
		{catalog.EncoderKind, ""},
		{catalog.InitParam, "in its init, "},
		{catalog.GetFitInputName(catalog.InputKey), "in its input, "},
		{catalog.GetFitInputName(catalog.GuideKey), "in its guide, "},
	} {
		if s.Inputs[source.input] == "" {
			continue
		}
		manifest, err := s.ReadInputManifest(ctx, source.input)
		if err != nil {
			return err
		}
		for _, warning := range manifest.ResultWarnings {
			s.AddResultWarnings(source.prefix + warning)
		}
	}
	return nil
}

// setImportableModelOutput outputs a model's file. If the model was fitted on the embeddings of an input method, it marks the
// file, so that no study imports it as a network of dataset rows.
func (s *stepRun) setImportableModelOutput(file []byte) (err error) {
	if s.Inputs[catalog.InputKey] != "" {
		file, err = tensorfile.Extend(file, models.MarkEmbeddingInput)
	}
	s.SetOutput(catalog.ModelBlob, file)
	return err
}
