package models

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

func TestMetricFeatures_ConvertsTargetSumForImportedEncoder(t *testing.T) {
	d := mltest.OpenCPU(t)
	network := testutil.Must(autoencoder.New(autoencoder.Architecture{Input: 2, Widths: []int{8}, Latent: 2, Activation: "tanh"}, 0))
	getScaledRows := func(s datasets.Scaling) matrix.Dense {
		rows := matrix.Dense{Cols: 2, Data: []float32{12, 2, 0, 4, 9, 0, 0, 0}}
		s.Preprocessing.Apply(rows, nil)
		s.Apply(rows)
		return rows
	}
	for _, steps := range [][]string{{"normalize_total", "log1p"}, {"log1p", "normalize_total"}, {"normalize_total"}} {
		encoderScaling := datasets.Scaling{Centre: []float64{1, 2}, Scale: []float64{4, 1.5}}
		encoderScaling.Preprocessing = datasets.Preprocessing{Steps: steps, TargetSum: 11}
		studyScaling := datasets.Scaling{Centre: []float64{0.5, 0}, Scale: []float64{2, 3}}
		studyScaling.Preprocessing = datasets.Preprocessing{Steps: steps, TargetSum: 4}
		file := testutil.Must(tensorfile.Extend(testutil.Must(network.Marshal()), encoderScaling.Put))
		features := testutil.Must(Metric{Name: "encoder"}.LoadFeatureNetwork(file, Space{Scaling: studyScaling}))
		actual := testutil.Must(features.Features(t.Context(), d, getScaledRows(studyScaling)))
		expected := testutil.Must(network.Encoder().Features(t.Context(), d, getScaledRows(encoderScaling)))
		mltest.AssertNear(t, studyScaling.Preprocessing.String(), actual.Data, expected.Data, 1e-5)
	}
}

func TestNewRenormalization_SlopeMatchesFiniteDifference(t *testing.T) {
	const ratio, step = 3.0, 1e-6
	convert := func(x float64) float64 { return math.Log1p(ratio*math.Expm1(max(x, 0))) + ratio*min(x, 0) }
	rows := matrix.Dense{Cols: 1, Data: []float32{-5, -0.1, 0, 0.3, 2, 100}}
	var expected []float32
	for _, x := range rows.Data {
		expected = append(expected, float32((convert(float64(x)+step)-convert(float64(x)-step))/(2*step)))
	}
	slopeLayer := nets.Activation(func(x *graph.Node) (*graph.Node, func(x, y *graph.Node) *graph.Node) {
		y, computeSlope := newRenormalization(ratio, true)(x)
		return computeSlope(x, y), nil
	})
	actual := testutil.Must(nets.Freeze(slopeLayer, nil).Features(t.Context(), mltest.OpenCPU(t), rows))
	mltest.AssertNear(t, "slopes", actual.Data, expected, 1e-4)
}
