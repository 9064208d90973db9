// Package export converts stored results to files for other tools.
package export

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"io/fs"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/inventory"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/ml/bundle"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

// maxMahalanobisWidth is the largest row width for which the Mahalanobis matrix is written to A.npy. A larger file
// would exceed 256 MB, and a user can compute the matrix from the factor in P.npy.
const maxMahalanobisWidth = 8192

// Description is the contents of model.json.
type Description struct {
	bundle.Metadata
	// Architecture is the description in the header of model.safetensors.
	Architecture json.RawMessage    `json:"architecture"`
	Validation   map[string]float64 `json:"validation,omitempty"`
	Test         map[string]float64 `json:"test"`
	// Fit is the manifest of the fit step.
	Fit artifacts.Manifest `json:"fit"`
}

// WriteTrial exports the trial with the tag or ID to directory. It replaces an earlier export there, but no other file.
func WriteTrial(ctx context.Context, store *artifacts.Store, id, directory string) (Description, error) {
	e, err := newExporter(ctx, store, id)
	if err != nil {
		return Description{}, err
	}
	// A nil entry deletes the file of an earlier export.
	files := map[string]io.Reader{bundle.MetricFile: nil, commandArchiveFile: nil}
	for name, serialize := range e.buildSerializers(ctx) {
		data, err := serialize()
		if err != nil {
			return e.description, err
		}
		files[name] = nil
		if data != nil {
			files[name] = bytes.NewReader(data)
		}
	}
	blobs := e.listCommandBlobs()
	if e.description.Metric.HasFile() {
		blobs[bundle.MetricFile] = e.getMetricDigest()
	}
	for name, digest := range blobs {
		files[name] = &lazyBlobReader{ctx: ctx, store: store, digest: digest}
	}
	return e.description, jobstate.ExplainCorruption(writeExport(directory, files))
}

// OpenTrial opens the trial with the tag or ID from the store, as if it had been exported.
func OpenTrial(ctx context.Context, store *artifacts.Store, id string) (*bundle.Bundle, error) {
	e, err := newExporter(ctx, store, id)
	if err != nil {
		return nil, err
	}
	serializers := e.buildSerializers(ctx)
	return bundle.Open(func(name string) ([]byte, error) {
		if name == bundle.MetricFile && e.description.Metric.HasFile() {
			data, err := store.GetBlob(ctx, e.getMetricDigest())
			return data, jobstate.ExplainCorruption(err)
		}
		if serialize := serializers[name]; serialize != nil {
			return serialize()
		}
		return nil, fs.ErrNotExist
	})
}

// exporter produces the files of one trial's export.
type exporter struct {
	store       *artifacts.Store
	trial       *jobstate.Trial
	description Description
	// dataset is nil if the trial's study has none.
	dataset *datasets.Dataset
	// modelFile is the blob from which model was loaded. For a command it is nil, and model is empty.
	modelFile []byte
	model     *models.Model
	// inputMethod exports the method on whose embeddings the model was fitted. It is nil if there is none.
	inputMethod *exporter
}

func newExporter(ctx context.Context, store *artifacts.Store, id string) (*exporter, error) {
	trial, err := jobstate.FindTrial(ctx, store, id)
	if err != nil {
		return nil, err
	}
	scores := trial.Score.Values
	e := &exporter{store: store, trial: trial, description: Description{
		Metadata: bundle.Metadata{
			Format: bundle.Format, ID: trial.Job.ID(), Digest: trial.Fit.Outputs[catalog.ModelBlob],
			ReconstructionErrorP99: scores[step.ReconstructionErrorP99Value],
		},
		Fit: trial.Fit, Validation: starter.ExtractSplitScores(scores, "validation"), Test: starter.ExtractSplitScores(scores, "test"),
	}}
	// The parameters of the score step name the model and its metric.
	if err := trial.Job.GetStep(catalog.ScoreKind).DecodeParams(&e.description.Metadata); err != nil {
		return nil, err
	}
	if trial.Job.IsCommand() {
		e.description.Format = bundle.CommandFormat
		e.model = &models.Model{}
	} else if err := e.loadModel(ctx); err != nil {
		return nil, err
	}
	if trial.Job.GetStep(catalog.FitKind).Inputs[catalog.DataKind] == "" {
		return e, nil
	}
	datasetInput := jobstate.InputName(catalog.DataKind, catalog.DatasetBlob)
	datasetDigest := cmp.Or(trial.Score.Inputs[datasetInput], trial.Fit.Inputs[datasetInput])
	e.dataset, err = artifacts.ParseBlob(ctx, store, datasetDigest, datasets.Unmarshal, jobstate.ExplainCorruption)
	if err != nil {
		return nil, err
	}
	e.description.Width = e.dataset.Train.Rows.Width()
	e.description.Input = e.dataset.Description
	if inputKey := trial.Job.GetStep(catalog.FitKind).Inputs[catalog.InputKey]; inputKey != "" {
		e.description.Format = max(e.description.Format, bundle.ChainFormat)
		e.inputMethod, err = newExporter(ctx, store, inputKey)
	} else if !e.model.Scaling.Preprocessing.IsIdentity() {
		e.description.Format = bundle.PreprocessingFormat
	}
	return e, err
}

func (e *exporter) loadModel(ctx context.Context) (err error) {
	e.modelFile, err = e.store.GetBlob(ctx, e.description.Digest)
	if err != nil {
		return jobstate.ExplainCorruption(err)
	}
	if _, err := tensorfile.Open(e.modelFile, &e.description.Architecture); err != nil {
		return err
	}
	e.model, err = models.Load(e.description.Model, e.modelFile)
	return err
}

// getMetricDigest returns the digest of the blob that bundle.MetricFile is a copy of.
func (e *exporter) getMetricDigest() string {
	metricInput := catalog.GetMetricInputName(e.description.Metric.Name)
	return e.trial.Score.Inputs[jobstate.InputName(metricInput, catalog.ModelBlob)]
}

// fileSerializer returns the contents of one file of an export, or nil if the trial has no such file.
type fileSerializer func() ([]byte, error)

// buildOwnSerializers is buildSerializers without the files of input methods.
func (e *exporter) buildOwnSerializers(ctx context.Context) map[string]fileSerializer {
	linearModel, isLinear := e.model.Parametric.(*linear.Model)
	serializers := map[string]fileSerializer{
		bundle.MetadataFile:     func() ([]byte, error) { return []byte(report.FormatJSON(e.description)), nil },
		bundle.ModelFile:        func() ([]byte, error) { return e.modelFile, nil },
		bundle.RowsFile:         func() ([]byte, error) { return encodeRowsCSV(e.dataset), nil },
		bundle.TrainingRowsFile: func() ([]byte, error) { return e.serializeTrainingRows(ctx) },
		"curve.csv": func() ([]byte, error) {
			digest, hasCurve := e.trial.Fit.Outputs[catalog.CurveBlob]
			if !hasCurve {
				return nil, nil
			}
			encode := encodeCurveCSV
			if e.trial.Job.IsCommand() {
				encode = encodeCommandCurveCSV
			}
			return artifacts.ParseBlob(ctx, e.store, digest, encode, jobstate.ExplainCorruption)
		},
		"validation_curve.csv": func() ([]byte, error) {
			digest, hasCurve := e.trial.Fit.Outputs[catalog.CurveBlob]
			if !hasCurve || e.trial.Job.IsCommand() {
				return nil, nil
			}
			return artifacts.ParseBlob(ctx, e.store, digest, encodeValidationCurveCSV, jobstate.ExplainCorruption)
		},
		"umap.npy": func() ([]byte, error) {
			digest, err := inventory.FindProjection(ctx, e.store, e.trial)
			if err != nil {
				return nil, err
			}
			return e.serializeEmbeddings(ctx, digest, "test")
		},
		"P.npy": func() ([]byte, error) {
			if !isLinear {
				return nil, nil
			}
			return encodeNPY(linearModel.Factor), nil
		},
		"A.npy": func() ([]byte, error) {
			if !isLinear || linearModel.Factor.Cols > maxMahalanobisWidth {
				return nil, nil
			}
			return encodeNPY(linearModel.Mahalanobis()), nil
		},
	}
	for _, split := range []string{"train", "validation", "test"} {
		serializers[split+".npy"] = func() ([]byte, error) {
			return e.serializeEmbeddings(ctx, e.trial.Score.Outputs[catalog.EmbeddingsBlob], split)
		}
	}
	return serializers
}

// serializeEmbeddings returns one split of the embeddings in the blob with the digest, as an .npy file. It returns nil if
// digest is "".
func (e *exporter) serializeEmbeddings(ctx context.Context, digest, split string) ([]byte, error) {
	if digest == "" {
		return nil, nil
	}
	return artifacts.ParseBlob(ctx, e.store, digest, func(blob []byte) ([]byte, error) {
		embeddings, err := tensorfile.ReadMatrix(blob, split)
		return encodeNPY(embeddings), err
	}, jobstate.ExplainCorruption)
}

// encodeNPY returns nil for a matrix without columns.
func encodeNPY(m matrix.Dense) []byte {
	if m.Cols == 0 {
		return nil
	}
	return formats.EncodeNPY(m.Data, m.Len(), m.Cols)
}
