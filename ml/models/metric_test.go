package models

import (
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/classifier"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/simclr"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

func TestMetricFeatures_RescalesRowsForImportedEncoder(t *testing.T) {
	encoderScaling, studyScaling := datasets.Scaling{Centre: []float64{10, -3},
		Scale: []float64{4, 0.5}}, datasets.Scaling{Centre: []float64{7, 0}, Scale: []float64{2, 3}}
	getScaledRows := func(s datasets.Scaling) matrix.Dense {
		rows := matrix.Dense{Cols: 2, Data: []float32{12, -2, 5, -4, 9, 0}}
		s.Apply(rows)
		return rows
	}
	d, network := mltest.OpenCPU(t), testutil.Must(autoencoder.New(autoencoder.Architecture{Input: 2, Widths: []int{8}, Latent: 2,
		Activation: "tanh"}, 0))
	file := testutil.Must(tensorfile.Extend(testutil.Must(network.Marshal()), encoderScaling.Put))
	features := testutil.Must(Metric{Name: "encoder"}.LoadFeatureNetwork(file, Space{Scaling: studyScaling}))
	actual, expected := testutil.Must(features.Features(t.Context(), d, getScaledRows(studyScaling))),
		testutil.Must(network.Encoder().Features(t.Context(), d, getScaledRows(encoderScaling)))
	mltest.AssertNear(t, "features", actual.Data, expected.Data, 1e-5)
}

// The files of a classifier and of SimCLR on a table hold arrays of the same names and shapes.
func TestLoadEncoder_KeepsFeatures(t *testing.T) {
	d, rows := mltest.OpenCPU(t), mltest.NewGaussianRows(0, 3, 4)
	untrained := simclr.NewProblem(rows, matrix.ImageShape{}, simclr.Options{Widths: []int{6, 3}}).InitialWeights
	for name, network := range map[string]interface {
		Features() nets.Frozen
		Marshal() ([]byte, error)
	}{
		"classifier": classifier.New(4, []int{6}, []int32{0, 1, 2}, 0),
		"simclr":     testutil.Must(simclr.FinalizeModel(t.Context(), d, untrained, rows, matrix.ImageShape{}, 0)),
	} {
		imported := testutil.Must(LoadEncoder(testutil.Must(network.Marshal())))
		actual, expected := testutil.Must(imported.Network.Features(t.Context(), d, rows)),
			testutil.Must(network.Features().Features(t.Context(), d, rows))
		mltest.AssertNear(t, name, actual.Data, expected.Data, 0)
	}
}

func TestMetricFeatures_RejectsFileOfOtherKind(t *testing.T) {
	for _, name := range []string{"simclr", "classifier", "mahalanobis", "encoder"} {
		if _, err := (Metric{Name: name}).LoadFeatureNetwork(testutil.Must(fitRaw(t.Context(), &FitRequest{Latent: 4})).File,
			Space{}); err == nil {
			t.Errorf("%s: expected an error", name)
		}
	}
}
