package export

import (
	"context"
	"strings"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/ml/bundle"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// buildSerializers returns, by name, a serializer for each file that an export can have, except those that are copies of blobs.
// Of each input method it has the files that embedding needs. Past the chain's end the serializers return nil, so that the
// files of an earlier, longer chain are deleted.
func (e *exporter) buildSerializers(ctx context.Context) map[string]fileSerializer {
	serializers := e.buildOwnSerializers(ctx)
	link := e.inputMethod
	for depth := 1; depth <= config.MaxNestedMethods; depth++ {
		linkSerializers := map[string]fileSerializer{}
		if link != nil {
			linkSerializers = link.buildOwnSerializers(ctx)
			link = link.inputMethod
		}
		for _, name := range []string{bundle.MetadataFile, bundle.ModelFile, bundle.TrainingRowsFile} {
			serialize := linkSerializers[name]
			if serialize == nil {
				serialize = func() ([]byte, error) { return nil, nil }
			}
			serializers[strings.Repeat(bundle.InputPrefix, depth)+name] = serialize
		}
	}
	return serializers
}

// serializeTrainingRows returns the contents of bundle.TrainingRowsFile, or nil if the model does not need it.
func (e *exporter) serializeTrainingRows(ctx context.Context) ([]byte, error) {
	if !e.model.NeedsTrainingRows() {
		return nil, nil
	}
	if e.inputMethod == nil {
		return bundle.MarshalTrainingRows(e.dataset.Train.Rows)
	}
	digest := e.trial.Fit.Inputs[jobstate.InputName(catalog.InputKey, catalog.EmbeddingsBlob)]
	return artifacts.ParseBlob(ctx, e.store, digest, func(blob []byte) ([]byte, error) {
		rows, err := tensorfile.ReadMatrix(blob, "train")
		if err != nil {
			return nil, err
		}
		return bundle.MarshalTrainingRows(rows)
	}, jobstate.ExplainCorruption)
}
