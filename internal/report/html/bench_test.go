package html

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/report/figure"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/starter"
)

// newNoiseDataset returns a dataset of Fashion-MNIST's size, whose random images compress worse than any real ones.
func newNoiseDataset() *datasets.Dataset {
	data := &datasets.Dataset{Image: matrix.ImageShape{Channels: 1, Height: 28, Width: 28}}
	rowCounts := map[string]int32{"train": 54_000, "validation": 6000, "test": 10_000}
	for seed, split := range data.Splits() {
		rng := random.Stream(seed, "noise", 0)
		pixels := matrix.Pixels{Cols: data.Image.Size()}
		for row := range rowCounts[split.Name] {
			split.Labels = append(split.Labels, row%10)
			split.SourceIndices = append(split.SourceIndices, row)
			for range pixels.Cols {
				pixels.Data = append(pixels.Data, byte(rng.Uint32()))
			}
		}
		split.Rows = pixels
		split.Chart = matrix.New(0, 2)
	}
	return data
}

// newSyntheticStudy fills a store with 100 trials of the default network, with random weights, embeddings and loss curves.
func newSyntheticStudy(b *testing.B) (*artifacts.Store, starter.Status) {
	store := Must(artifacts.Open(b.Context(), Must(artifacts.OpenDir(b.TempDir()))))
	putBlob := func(file []byte, err error) string { return Must(store.PutBlob(b.Context(), Must(file, err))) }
	status := newSubmittedStatus("latent: [2, 3]\nseeds: [0, 1, 2, 3, 4]\n" +
		"methods: [{model: [ae, vae]}, {model: [irae, irvae], metric: identity, alpha: [0.001, 0.01, 0.1, 1]}]")
	data := newNoiseDataset()
	dataJob := findDataJob(status)
	finishJob(status, dataJob, time.Hour, nil)
	status.Jobs[dataJob].Manifests.Get(catalog.DataKind).Outputs[catalog.DatasetBlob] = putBlob(data.Marshal())
	for i, trial := range status.Plan.Trials {
		rng := random.Stream(i, "trial", 0)
		spec := trial.Spec
		values := map[string]float64{}
		for _, score := range []string{"validation.acc5", "test.acc5", "test.mse", "test.distortion", "test.identity_distortion"} {
			values[score] = rng.Float64()
		}
		finishJob(status, trial.Job, time.Hour, values)
		model := Must(autoencoder.New(autoencoder.Architecture{
			Input: data.Image.Size(), Widths: spec.Values["widths"].([]int), Latent: spec.Latent, Activation: "relu", Output: "sigmoid",
			Variational: spec.Model == "vae" || spec.Model == "irvae",
		}, i))
		embeddings := map[string]matrix.Dense{}
		for _, split := range data.Splits() {
			embeddings[split.Name] = matrix.Dense{Cols: spec.Latent, Data: random.Normal(rng, spec.Latent*split.Rows.Len())}
		}
		curve := matrix.Dense{Cols: 2, Data: random.Uniform(rng, 2*status.Plan.Jobs[trial.Job].Cost.Steps, 0.5, 1)}
		manifests := status.Jobs[trial.Job].Manifests
		fitOutputs := manifests.Get(catalog.FitKind).Outputs
		fitOutputs[catalog.ModelBlob] = putBlob(model.Marshal())
		fitOutputs[catalog.CurveBlob] = putBlob(tensorfile.MarshalMatrices(map[string]matrix.Dense{"curve": curve}))
		manifests.Get(catalog.ScoreKind).Outputs[catalog.EmbeddingsBlob] = putBlob(tensorfile.MarshalMatrices(embeddings))
	}
	return store, status
}

// BenchmarkReport measures building and rendering the report of 100 stored trials with 70,000 embeddings each.
func BenchmarkReport(b *testing.B) {
	store, status := newSyntheticStudy(b)
	var figures *figure.Report
	var html []byte
	for b.Loop() {
		figures = Must(figure.Build(b.Context(), store, status, figure.Options{}))
		html = Must(RenderReport(status, figures))
	}
	for _, figure := range figures.Figures {
		for _, panel := range figure.Panels {
			if panel.MissingReason != "" {
				b.Fatalf("%s: %s", figure.ID, panel.MissingReason)
			}
		}
	}
	b.ReportMetric(float64(len(html))/1e6, "MB")
}

// BenchmarkColumns measures encoding 2,000 columns for the page: counts of which a tenth are not 0, or Gaussian noise.
func BenchmarkColumns(b *testing.B) {
	const columnCount, distinctRowCount = 2000, 10_007
	noise := random.Normal(random.Stream(0, "columns", 0), distinctRowCount*columnCount)
	counts := make([]float32, len(noise))
	for i, value := range noise {
		const ninetiethPercentile = 1.28
		counts[i] = float32(math.Ceil(3 * max(0, float64(value)-ninetiethPercentile)))
	}
	for name, values := range map[string][]float32{"counts": counts, "noise": noise} {
		group := newColumnGroup(columnCount, func(row, column int) float64 { return float64(values[row%distinctRowCount*columnCount+column]) })
		for _, rowCount := range []int{2700, 100_000} {
			b.Run(fmt.Sprint(name, "/", rowCount), func(b *testing.B) {
				rows := make([]int32, rowCount)
				for i := range rows {
					rows[i] = int32(i)
				}
				var encoded encodedColumnGroup
				for b.Loop() {
					encoded = encodeColumnGroup(group, rows, columnLimits{maxColumnValues, maxColumnBytes})
				}
				b.ReportMetric(float64(len(Must(json.Marshal(encoded))))/1e6, "MB")
				b.ReportMetric(float64(encoded.RowCount), "rows")
			})
		}
	}
}
