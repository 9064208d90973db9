package figure

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

// The table has tableRowCount rows, of which the default split holds out a fifth for testing.
const tableRowCount, testRowCount = 120, 24

// The id, class and first column of each row of the table follow from the row's index in the file.
func getRowID(row int32) string { return fmt.Sprint("r", row) }

func getRowClass(row int32) string {
	classNames := []string{"ant", "bee", "cat"}
	return classNames[row%3]
}

func getFirstColumn(row int32) float64 { return 1000 + float64(row)/4 }

func newTableFiles() map[string][]byte {
	text := []byte("id,kind,a,b,c,d\n")
	rng := random.Stream(0, "table", 0)
	for row := range int32(tableRowCount) {
		noisyClass := float64(row%3) + rng.NormFloat64()
		text = fmt.Appendf(text, "%s,%s,%v,%v,%v,%v\n",
			getRowID(row), getRowClass(row), getFirstColumn(row), noisyClass, rng.NormFloat64(), rng.NormFloat64())
	}
	return map[string][]byte{"t.csv": text}
}

// The panels of tableStudy's figure "latent-2d", in the order of its methods. raw has m = 4, so it is in "latent-umap".
const pcaPanel, aePanel, iraePanel, vaePanel = 0, 1, 2, 3

// In tableStudy, the learning rate of vae makes it diverge.
const tableStudy = `
dataset: {path: t.csv, label: kind, id: id, validation: 0.2}
seeds: [0, 1]
network: {widths: [8], activation: tanh}
train: {epochs: 2, batch: 20, lr: 0.01, early_stopping: false}
methods:
  - {model: pca, latent: [1, 2, 3]}
  - {model: [raw, ae]}
  - {model: irae, metric: invden, alpha: [0.1, 1], epsilon: [1, 10], components: 2}
  - {model: vae, train: {lr: 1e30}}
`

// The subtests share one study, because running it takes most of the time.
func TestBuild_TabularStudy(t *testing.T) {
	s := runStudy(t, tableStudy, newTableFiles())
	report := s.buildReport(t, Options{})
	assert.Equal(t, []string{
		"latent-2d", "latent-3d", "latent-umap", "latent-1d", "pareto-distortion",
		"logdet", "logdet-metrics", "ellipses", "decoded", "reconstructions",
		"alpha-m2", "alpha-epsilon-irae-invden-m2", "strip-irae-invden-m2", "curves-autoencoders-m2", "curves-variational-autoencoders-m2",
		"trials-m2-1",
	}, report.listIDs())
	latentPanels := report.getFigure(t, "latent-2d").Panels
	assert.Equal(t, "diverged", latentPanels[vaePanel].MissingReason)

	t.Run("a second build is identical", func(t *testing.T) {
		expected := Must(json.Marshal(report))
		actual := Must(json.Marshal(s.buildReport(t, Options{})))
		assert.True(t, bytes.Equal(expected, actual))
	})

	t.Run("a point is its row's embedding", func(t *testing.T) {
		rows, points := report.Rows, latentPanels[pcaPanel].Points
		assert.Len(t, points.X, tableRowCount, "points")
		trialIndex := slices.IndexFunc(s.status.Plan.Trials, func(t step.Trial) bool { return t.Spec.Model == "pca" && t.Spec.Latent == 2 })
		job := s.status.Jobs[s.status.Plan.Trials[trialIndex].Job]
		file := s.readBlob(t, job.Manifests.Get(catalog.ScoreKind).Outputs[catalog.EmbeddingsBlob])
		for i, sourceRow := range rows.SourceRows {
			assert.Equal(t, getRowID(sourceRow), rows.IDs[i])
			assert.Equal(t, getRowClass(sourceRow), report.Classes[rows.ClassIndices[i]].Name)
			assert.Equal(t, fmt.Sprint(getFirstColumn(sourceRow)), rows.Cells[i][0])
			indexInSplit := 0 // A split keeps the order of the file.
			for j, otherRow := range rows.SourceRows {
				if rows.SplitIndices[j] == rows.SplitIndices[i] && otherRow < sourceRow {
					indexInSplit++
				}
			}
			embeddings := Must(tensorfile.ReadMatrix(file, rows.SplitNames[rows.SplitIndices[i]]))
			assert.Equal(t, embeddings.Row(indexInSplit), []float32{points.X[i], points.Y[i]})
		}
	})

	t.Run("a UMAP projection has only test rows", func(t *testing.T) {
		points := report.getFigure(t, "latent-umap").Panels[0].Points
		assert.Len(t, points.RowIndices, testRowCount)
		for _, row := range points.RowIndices {
			assert.Equal(t, "test", report.Rows.SplitNames[report.Rows.SplitIndices[row]])
		}
	})

	t.Run("sweeps hold means and deviations over seeds", func(t *testing.T) {
		type gridCell struct{ alpha, epsilon any }
		seedScoresByCell := map[gridCell][]map[string]float64{}
		var selectedTrial starter.Trial
		for _, trial := range s.status.Results().Trials {
			if trial.Model == "irae" {
				cell := gridCell{trial.Hyperparameters["alpha"], trial.Hyperparameters["epsilon"]}
				seedScoresByCell[cell] = append(seedScoresByCell[cell], trial.Validation)
				if trial.Selected && trial.Seed == 0 {
					selectedTrial = trial
				}
			}
		}
		assert.Equal(t, selectedTrial.ID, latentPanels[iraePanel].TrialIDs[0])
		heatMap := report.getFigure(t, "alpha-epsilon-irae-invden-m2").Panels[0].HeatMap
		const msePanel = 1
		mseLine := report.getFigure(t, "alpha-m2").Panels[msePanel].Lines[0]
		alphas, epsilons := []float64{0.1, 1}, []float64{1, 10}
		for column, alpha := range alphas {
			for row, epsilon := range epsilons {
				seeds := seedScoresByCell[gridCell{alpha, epsilon}]
				assert.InDelta(t, (seeds[0]["acc5"]+seeds[1]["acc5"])/2, heatMap.Values[row*len(alphas)+column], 1e-4, "mean acc5")
			}
			// The line is at the selected ε. The sample standard deviation of two values a and b is |a - b|/√2.
			seeds := seedScoresByCell[gridCell{alpha, selectedTrial.Hyperparameters["epsilon"]}]
			a, b := seeds[0]["mse"], seeds[1]["mse"]
			assert.InDelta(t, (a+b)/2, mseLine.Y[column], 1e-6, "mean mse")
			assert.InDelta(t, math.Abs(a-b)/math.Sqrt2, mseLine.High[column]-mseLine.Y[column], 1e-6, "deviation of mse")
		}
	})

	t.Run("a class filter keeps only those points and contours", func(t *testing.T) {
		filtered := s.buildReport(t, Options{ClassNames: []string{"cat", "ant"}})
		panel := filtered.getFigure(t, "latent-umap-classes").Panels[0]
		assert.Len(t, panel.Points.X, testRowCount*2/3, "two of three equally large classes")
		for _, row := range panel.Points.RowIndices {
			assert.NotEqual(t, "bee", getRowClass(filtered.Rows.SourceRows[row]))
		}
		require.Len(t, panel.Lines, 2, "contours")
		assert.Equal(t, "ant", filtered.Classes[panel.Lines[0].Class].Name)
		assert.Equal(t, "cat", filtered.Classes[panel.Lines[1].Class].Name)
		assert.Len(t, filtered.getFigure(t, "latent-umap").Panels[0].Lines, 3, "contours of all classes")
	})

	t.Run("invalid options and store failures are errors", func(t *testing.T) {
		_, err := Build(t.Context(), s.store, s.status, Options{ClassNames: []string{"dog"}})
		assert.ErrorContains(t, err, `no class "dog"; it must be one of ant, bee, cat`)

		_, err = Build(t.Context(), s.store, s.status, Options{GridSide: -1})
		assert.ErrorContains(t, err, "the grid is -1")

		cancelledCtx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = Build(cancelledCtx, s.store, s.status, Options{})
		assert.ErrorContains(t, err, "canceled")

		unreachable := s.withReadFaults(map[string]error{"blobs": errors.New("connection refused")})
		_, err = Build(t.Context(), unreachable.store, s.status, Options{})
		assert.ErrorContains(t, err, "connection refused")
	})

	// The figure of training curves has two seeds of ae, and of irae at 2 alphas × 2 epsilons.
	const curveCount = 2 * (1 + 2*2)

	t.Run("a missing blob affects only its panels", func(t *testing.T) {
		modelDigest := s.getOutputDigest("ae", catalog.FitKind, catalog.ModelBlob)
		embeddingsDigest := s.getOutputDigest("ae", catalog.ScoreKind, catalog.EmbeddingsBlob)
		gmmDigest := s.getJob("irae").Manifests.Get(catalog.ScoreKind).Inputs["gmm/"+catalog.ModelBlob]
		// A figure's ID is listed once for each of its panels that needs the blob.
		for digest, expected := range map[string][]string{
			modelDigest:      {"logdet", "logdet-metrics", "logdet-metrics", "ellipses", "reconstructions"},
			embeddingsDigest: {"latent-2d", "logdet", "logdet-metrics", "logdet-metrics", "ellipses", "strip-irae-invden-m2"},
			gmmDigest:        {"logdet", "logdet-metrics", "ellipses"},
		} {
			withoutBlob := s.withReadFaults(map[string]error{digest: artifacts.ErrNotFound})
			var actual []string
			for _, f := range withoutBlob.buildReport(t, Options{}).Figures {
				for _, p := range f.Panels {
					if strings.Contains(p.MissingReason, artifacts.ErrNotFound.Error()) {
						actual = append(actual, f.ID)
					}
				}
			}
			assert.Equal(t, expected, actual, "figures with a placeholder")
		}
	})

	t.Run("training curves need no dataset", func(t *testing.T) {
		datasetDigest := s.getJob("ae").Manifests.Get(catalog.FitKind).Inputs[jobstate.InputName(catalog.DataKind, catalog.DatasetBlob)]
		withoutDataset := s.withReadFaults(map[string]error{datasetDigest: artifacts.ErrCorrupt}).buildReport(t, Options{})
		assert.Regexp(t, "^the dataset", withoutDataset.getFigure(t, "latent-2d").Panels[pcaPanel].MissingReason)
		assert.Len(t, withoutDataset.getFigure(t, "curves-autoencoders-m2").Panels[0].Lines, curveCount)
	})

	t.Run("unfinished trials show their checkpoints", func(t *testing.T) {
		// The first seeds of ae and irae lose their results, but the store still has their last checkpoints.
		unfinished := s.withReadFaults(nil)
		*unfinished.getJob("ae") = starter.JobStatus{State: starter.Running}
		*unfinished.getJob("irae") = starter.JobStatus{State: starter.Failed}
		panel := unfinished.buildReport(t, Options{}).getFigure(t, "latent-2d").Panels[aePanel]
		assert.Contains(t, panel.Subtitle, "seed 1", "the finished seed is shown")

		listCurves := func(r *Report) []Line { return r.getFigure(t, "curves-autoencoders-m2").Panels[0].Lines }
		options := Options{CurvesOnly: true, CurveCache: new(CurveCache)}
		curves := listCurves(unfinished.buildReport(t, options))
		assert.Equal(t, listCurves(report)[0].Y, curves[0].Y, "the running trial's curve")

		s.backend.reads = nil
		unfinished.buildReport(t, options)
		assert.Empty(t, s.backend.reads, "cached curves were read again")

		corrupt := unfinished.withReadFaults(map[string]error{"checkpoints": artifacts.ErrCorrupt})
		curves = listCurves(corrupt.buildReport(t, Options{CurvesOnly: true}))
		assert.Len(t, curves, curveCount-2, "only the two unfinished trials need checkpoints")
	})

	t.Run("a study that has not started has placeholders", func(t *testing.T) {
		pending := s.withReadFaults(nil)
		for i := range pending.status.Jobs {
			pending.status.Jobs[i] = starter.JobStatus{State: starter.Pending}
		}
		panel := pending.buildReport(t, Options{}).getFigure(t, "latent-2d").Panels[pcaPanel]
		assert.Equal(t, "not run", panel.MissingReason)
	})
}

func TestBuild_ImageStudyWithoutLabelsOrSelection(t *testing.T) {
	// Image i has a level of i in its left column and of 255 − i in its right, with noise between.
	const imageCount, height, width = 60, 8, 6
	var pixels []float32
	for i := range imageCount {
		image := random.Uniform(random.Stream(i, "image", 0), height*width, 0, 1)
		for y := range height {
			image[y*width] = float32(i) / 255
			image[y*width+width-1] = float32(255-i) / 255
		}
		pixels = append(pixels, image...)
	}
	files := map[string][]byte{"x.npy": formats.EncodeNPY(pixels, imageCount, height, width)}
	s := runStudy(t, "dataset: {path: x.npy, validation: 0}\nmethods: [{model: pca, latent: [2, 4]}]", files)
	report := s.buildReport(t, Options{})
	assert.Equal(t, []string{"latent-2d", "latent-umap", "decoded", "reconstructions"}, report.listIDs(), "figures")
	assert.Contains(t, report.Figures[0].Caption, "selects nothing")
	sprites := report.Rows.Sprites
	sheet := Must(png.Decode(bytes.NewReader(sprites.Image)))
	assert.Equal(t, imageCount, sprites.Count, "thumbnails")
	for i, source := range report.Rows.SourceRows {
		x, y := (i%sprites.ColumnCount)*sprites.Width, (i/sprites.ColumnCount)*sprites.Height
		assert.Equal(t, color.Gray{Y: uint8(source)}, sheet.At(x, y+height-1), "left column of thumbnail %d", i)
		assert.Equal(t, color.Gray{Y: uint8(255 - source)}, sheet.At(x+width-1, y), "right column of thumbnail %d", i)
	}
	_, err := Build(t.Context(), s.store, s.status, Options{ClassNames: []string{"0"}})
	assert.ErrorContains(t, err, "no labels")

	// Each image of the decoded grid must equal PCA's decoder, mean + Reconstruction·z, at the centre z of its cell.
	panel := report.getFigure(t, "decoded").Panels[0]
	modelFile := s.readBlob(t, s.getOutputDigest("pca", catalog.FitKind, catalog.ModelBlob))
	model := Must(linear.Unmarshal(modelFile))
	decoded := Must(png.Decode(bytes.NewReader(panel.Images.PNG)))
	for _, cell := range []struct{ column, row int }{{0, 0}, {imageGridSide - 1, 0}, {3, 9}} { // Row 0 is at the top.
		z1 := panel.X.Min + (float64(cell.column)+0.5)/imageGridSide*(panel.X.Max-panel.X.Min)
		z2 := panel.Y.Max - (float64(cell.row)+0.5)/imageGridSide*(panel.Y.Max-panel.Y.Min)
		for pixel, mean := range model.Mean {
			weights := model.Reconstruction.Row(pixel)
			expected := float64(mean) + z1*float64(weights[0]) + z2*float64(weights[1])
			actual := decoded.At(cell.column*width+pixel%width, cell.row*height+pixel/width).(color.Gray).Y
			const roundingError = 0.51
			assert.InDelta(t, 255*min(max(expected, 0), 1), actual, roundingError, "pixel %d of cell %v", pixel, cell)
		}
	}
}
