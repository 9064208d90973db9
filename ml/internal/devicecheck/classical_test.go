package devicecheck

import (
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/geodesic"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/scores"
	"github.com/isosweep/isosweep/ml/simclr"
	"github.com/isosweep/isosweep/ml/umap"
)

func TestClassicalMethods(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	ctx := t.Context()
	rows := data.Train.Rows
	linearOptions := linear.Options{Dimensions: 2}
	embedWithAllMethods := func(d *device.Device) map[string][]float32 {
		graph := testutil.Must(manifold.NewGraph(ctx, d, rows, 10, 0))
		out := map[string][]float32{}
		manifoldOptions := manifold.Options{Dimensions: 2}
		for name, model := range map[string]*manifold.Model{
			"isomap": testutil.Must(manifold.Isomap(ctx, d, rows, graph, manifoldOptions)),
			"le":     testutil.Must(manifold.Laplacian(ctx, d, rows, graph, manifoldOptions)),
			"lle":    testutil.Must(manifold.LLE(ctx, d, rows, graph, manifoldOptions)),
		} {
			out[name] = testutil.Must(model.Transform(ctx, d, rows, data.Test.Rows)).Data
		}
		for name, model := range map[string]*linear.Model{
			"pca":  testutil.Must(linear.PCA(ctx, d, rows, linearOptions)),
			"mds":  testutil.Must(linear.MDS(ctx, d, rows, linearOptions)),
			"ica":  testutil.Must(linear.ICA(ctx, d, rows, linearOptions)),
			"npe":  testutil.Must(linear.NPE(ctx, d, rows, graph, linearOptions)),
			"itml": testutil.Must(linear.ITML(ctx, d, rows, linear.DrawPairs(data.Train.Labels, 200, 0), linearOptions)),
			"lpp":  testutil.Must(linear.LPP(ctx, d, rows, graph, linearOptions)),
			"rca":  testutil.Must(linear.RCA(ctx, d, rows, linear.DrawChunklets(data.Train.Labels, 0, 0, 0), linearOptions)),
		} {
			out[name] = testutil.Must(model.Encoder().Features(ctx, d, data.Test.Rows)).Data
		}
		return out
	}
	actual := embedWithAllMethods(target)
	for name, expected := range embedWithAllMethods(cpu) {
		mltest.AssertNear(t, name, actual[name], expected, 1e-2)
	}
}

// UMAP's optimization amplifies rounding differences in the initialization, so only the k-NN accuracy is compared.
func TestUMAP(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	accuracy := func(d *device.Device) []float64 {
		model := testutil.Must(umap.Fit(t.Context(), d, data.Train.Rows, umap.Options{Dimensions: 2, Neighbors: 15, MinDist: 0.1}))
		embeddings := testutil.Must(model.Transform(t.Context(), d, data.Train.Rows, data.Test.Rows))
		knn := testutil.Must(scores.NewKNN(model.Embedding, data.Train.Labels))
		return testutil.Must(knn.Accuracy(t.Context(), d, embeddings, data.Test.Labels, []int{10}))
	}
	mltest.AssertNear(t, "accuracy", accuracy(target), accuracy(cpu), 0.05)
}

func TestMahalanobisTrainingAndGeodesics(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	pca := testutil.Must(linear.PCA(t.Context(), cpu, data.Train.Rows, linear.Options{Dimensions: 8}))
	metric := metrics.Feature{Network: pca.Metric()}
	model := newSmallModel(matrix.ImageShape{}, 32)
	model.Weights = checkTraining(t, target, cpu, model.Problem(data.Train.Rows, autoencoder.Objective{Alpha: 0.01, Metric: metric}), 100)
	lengths := func(d *device.Device) []float64 {
		paths := testutil.Must(geodesic.FindPaths(t.Context(), d, model.Decoder(), metric, []float32{-2, 1}, []float32{3, 2}, 3))
		return []float64{paths.Line.Length, paths.Curve.Length}
	}
	mltest.AssertNear(t, "lengths", lengths(target), lengths(cpu), 1e-2)
}

func TestSimCLR_Table(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	checkTraining(t, target, cpu, simclr.NewProblem(data.Train.Rows, matrix.ImageShape{},
		simclr.Options{Temperature: 0.3, SwapProbability: 0.5}), 40)
}
