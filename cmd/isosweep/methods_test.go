package main

import (
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/stat"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/starter"
)

// The S-curve is a bent sheet. Unrolled, it is the square [0, 10]² without the square hole (holeMin, holeMax)².
const holeMin, holeMax = 3.5, 6.5

// crossesHole reports whether any of 100 points on the segment from a to b is inside the hole.
func crossesHole(a, b r2.Vec) bool {
	const pointCount = 100
	const margin = 0.001 // A segment along an edge of the hole does not cross the hole.
	for i := range pointCount {
		point := r2.Add(a, r2.Scale(float64(i)/pointCount, r2.Sub(b, a)))
		if min(point.X, point.Y) > holeMin+margin && max(point.X, point.Y) < holeMax-margin {
			return true
		}
	}
	return false
}

// computeGeodesicDistance returns the length of the shortest path between points a and b of the unrolled S-curve that
// avoids the hole and bends at no more than maxCornerCount of the hole's corners. It returns +Inf if there is no such path.
func computeGeodesicDistance(a, b r2.Vec, maxCornerCount int) float64 {
	if !crossesHole(a, b) {
		return r2.Norm(r2.Sub(a, b))
	}
	shortestLength := math.Inf(1)
	if maxCornerCount == 0 {
		return shortestLength
	}
	for _, x := range []float64{holeMin, holeMax} {
		for _, y := range []float64{holeMin, holeMax} {
			corner := r2.Vec{X: x, Y: y}
			length := computeGeodesicDistance(a, corner, 0) + computeGeodesicDistance(corner, b, maxCornerCount-1)
			shortestLength = min(shortestLength, length)
		}
	}
	return shortestLength
}

// exportSCurve exports a trial. For each test row it returns the point on the unrolled S-curve and the embedding.
func (env *testEnv) exportSCurve(trialID string) (unrolledPoints, embeddings []r2.Vec) {
	env.runCommand("export", trialID, "--out", "export")
	for _, row := range env.readCSVRows("export/rows.csv") {
		if row["split"] == "test" {
			unrolledPoints = append(unrolledPoints, r2.Vec{X: parseFloat(row["along"]), Y: parseFloat(row["height"])})
		}
	}
	for _, embedding := range env.readArray("export/test.npy") {
		embeddings = append(embeddings, r2.Vec{X: float64(embedding[0]), Y: float64(embedding[1])})
	}
	return unrolledPoints, embeddings
}

// compareWithGeodesics compares the latent and geodesic distances of all pairs of the first 500 points, and returns their
// correlation. The scale of a pair is its latent distance divided by its geodesic distance. stretch is the mean scale of
// the nearby pairs above the hole, divided by the mean scale of the nearby pairs below the hole.
func compareWithGeodesics(unrolledPoints, embeddings []r2.Vec) (correlation, stretch float64) {
	const (
		pointCount        = 500
		maxCornerCount    = 2 // A shortest path around a square bends at most twice.
		maxNearbyDistance = 1
		holeClearance     = 0.5
	)
	var latentDistances, geodesicDistances, scalesBelowHole, scalesAboveHole []float64
	for i := range pointCount {
		for j := range i {
			latentDistance := r2.Norm(r2.Sub(embeddings[i], embeddings[j]))
			geodesicDistance := computeGeodesicDistance(unrolledPoints[i], unrolledPoints[j], maxCornerCount)
			latentDistances = append(latentDistances, latentDistance)
			geodesicDistances = append(geodesicDistances, geodesicDistance)
			if geodesicDistance >= maxNearbyDistance {
				continue
			}
			switch height := unrolledPoints[i].Y; {
			case height < holeMin-holeClearance:
				scalesBelowHole = append(scalesBelowHole, latentDistance/geodesicDistance)
			case height > holeMax+holeClearance:
				scalesAboveHole = append(scalesAboveHole, latentDistance/geodesicDistance)
			}
		}
	}
	correlation = stat.Correlation(latentDistances, geodesicDistances, nil)
	stretch = stat.Mean(scalesAboveHole, nil) / stat.Mean(scalesBelowHole, nil)
	return correlation, stretch
}

// The identity metric must preserve the distances on the sheet. The height metric grows with the height, so it must
// stretch the upper part of the sheet.
func TestSCurve_IsFlattenedOrStretchedByMetric(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	example := string(Must(os.ReadFile("../../examples/s-curve.yaml")))
	singleAlphaStudy := regexp.MustCompile(`alpha: \[.*\]`).ReplaceAllString(example, "alpha: 1")
	var metricNames []string
	for _, trial := range env.runStudy("s", singleAlphaStudy).parseTrials() {
		metricNames = append(metricNames, trial.Metric)
		correlation, stretch := compareWithGeodesics(env.exportSCurve(trial.ID))
		t.Logf("%s: correlation with geodesic distances %.4f, stretch %.2f", trial.Method(), correlation, stretch)
		assert.True(t, trial.Selected)
		switch trial.Metric {
		case "identity":
			assert.Greater(t, correlation, 0.99)
			assert.InDelta(t, 1, stretch, 0.05)
		case "height":
			assert.GreaterOrEqual(t, stretch, 3.0)
		}
	}
	assert.Subset(t, metricNames, []string{"identity", "height"})
}

// G, the metric tensor on the latent space, is m × m with m = 2. Its rank is at most the classifier's feature count.
func TestClassifierMetric_ReportsRankOnTwoMoons(t *testing.T) {
	env := newTestEnv(t)
	results := env.runStudy("s", `dataset: {name: two-moons, limit: 2000}
network: {widths: [16]}
train: {epochs: 5, lr: 0.01}
methods: [{model: irae, metric: classifier, classifier: {widths: [[16, 16], [16, 1]], lr: 0.01, epochs: 40}}]`).parseResults()

	// Each baseline scores the features of one classifier, which are the outputs of its last hidden layer.
	require.Len(t, results.Baselines, 2)
	wideClassifier, narrowClassifier := results.Baselines[0], results.Baselines[1]
	assert.Equal(t, 16, wideClassifier.Latent)
	assert.Equal(t, 1, narrowClassifier.Latent)
	assert.GreaterOrEqual(t, narrowClassifier.Test["acc5"], 97.0, "one feature must separate the moons")

	wideTrial, narrowTrial := results.Trials[0], results.Trials[1]
	assert.Equal(t, 2.0, wideTrial.Test["rank"])
	assert.Equal(t, 1.0, narrowTrial.Test["rank"])
	assertContainsAll(t, env.runCommand("results", "s"), "classifier features", "learned from labels",
		"G has rank 1, since the feature network's rank is too low for this m (trial "+narrowTrial.ID)
}

func TestRegularisedModels_AcceptEveryMetric(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	encoderTrial := env.runStudy("first", shortTraining+"latent: 3\nmethods: [{model: vae}]").parseTrials()[0]
	for _, name := range dataFiles {
		env.writeFile("other/"+name, env.readFile("data/"+name))
	}

	resnet18 := nets.ResNet{Blocks: [4]int{2, 2, 2, 2}}
	resnetParams := resnet18.Layers(matrix.ImageShape{Channels: 3, Height: 32, Width: 32}).Params()
	resnetWeights := Must(nets.MarshalWeights(nil, resnetParams, nets.InitWeights(resnetParams, 0)))
	var downloadCount atomic.Int32
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		downloadCount.Add(1)
		assert.Equal(t, "/team/net/resolve/v1/model.safetensors", r.URL.Path)
		assert.Equal(t, "Bearer "+SecretKey, r.Header.Get("Authorization"))
		_, _ = w.Write(resnetWeights)
	}))
	defer hub.Close()
	env.configure("HUB_ENDPOINT", hub.URL, "HUB_TOKEN", SecretKey)

	formatStudy := func(encoderSource, weightsSource string) string {
		return strings.Replace(tinyNetwork, "path: data", "path: data, limit: 60", 1) + `train: {epochs: 1}
methods:
  - {model: irvae, metric: [identity, invden]}
  - {model: [irae, irvae], metric: simclr, simclr: {backbone: resnet18, epochs: 1}, estimator: [exact, hutchinson]}
  - {model: irvae, metric: classifier, classifier: {dataset: fashion-mnist, path: other}}
  - {model: irvae, metric: encoder, encoder: "` + encoderSource + `"}
  - {model: irvae, metric: resnet18, size: 32, weights: "` + weightsSource + `"}`
	}
	run := env.runStudy("s", formatStudy(encoderTrial.ID, "hf:team/net@v1"))
	results := run.parseResults()
	require.NotEmpty(t, results.Trials)

	t.Run("each trial has its own model", func(t *testing.T) {
		var earlierDigests []string
		for _, trial := range results.Trials {
			assert.Contains(t, trial.Test, "distortion")
			assert.NotContains(t, earlierDigests, trial.Digest, "%s has the same model as an earlier trial", trial.Method())
			earlierDigests = append(earlierDigests, trial.Digest)
		}
	})
	t.Run("each feature network is trained or downloaded once", func(t *testing.T) {
		assert.Equal(t, 1, run.countStartedSteps("simclr"))
		assert.EqualValues(t, 1, downloadCount.Load())
	})
	t.Run("SimCLR and the classifier are scored as baselines", func(t *testing.T) {
		require.Len(t, results.Baselines, 2)
		assert.Equal(t, 512, results.Baselines[0].Latent, "SimCLR's ResNet-18 has 512 features")
	})
	env.runSubtest("the same networks from files hit the cache", func(t *testing.T) {
		env.runCommand("export", encoderTrial.ID, "--out", "encoder")
		env.writeFile("net.safetensors", string(resnetWeights))
		rerun := env.runStudy("s", formatStudy("encoder/model.safetensors", "net.safetensors"))
		assert.Equal(t, 0, rerun.countStartedSteps("fit"))
		resnetIndex := slices.IndexFunc(results.Trials, func(trial starter.Trial) bool { return trial.Metric == "resnet18" })
		assert.Equal(t, results.Trials[resnetIndex].Digest, rerun.parseTrials()[resnetIndex].Digest)
		assert.Len(t, env.readManifests("weights"), 1, "the weights are stored once")
	})
	env.runSubtest("weights that lack a tensor are rejected", func(*testing.T) {
		paramsWithoutConv1 := resnetParams[1:] // The first parameter is conv1.weight.
		incompleteWeights := Must(nets.MarshalWeights(nil, paramsWithoutConv1, nets.InitWeights(paramsWithoutConv1, 0)))
		env.writeFile("incomplete.safetensors", string(incompleteWeights))
		env.writeFile("s.yaml", formatStudy(encoderTrial.ID, "incomplete.safetensors"))
		env.assertRejected("run s.yaml", "incomplete.safetensors", "conv1.weight")
	})
}

func TestRun_StoresDivergenceOfFeatureNetwork(t *testing.T) {
	run := newTestEnv(t).runStudy("s", shortTraining+"methods: [{model: ae}, {model: irae, metric: classifier, classifier: {lr: 1e30}}]")
	results := run.parseResults()
	assert.Equal(t, "done diverged", joinStates(results.Trials))
	assert.Equal(t, "diverged", joinStates(results.Baselines), "the classifier's own scores")
	assert.Contains(t, run.stderr.String(), "its classifier step diverged")
}

// generateCIFARBatch returns imageCount records in CIFAR-10's binary format: a label byte, and then the red, green and
// blue planes of 32 × 32 pixels. The label is the index of the brightest plane.
func generateCIFARBatch(seed, imageCount int) (batch []byte) {
	const channelCount, pixelsPerChannel = 3, 32 * 32
	rng := random.Stream(seed, "colour", 0)
	for row := range imageCount {
		label := row % channelCount
		batch = append(batch, byte(label))
		for channel := range channelCount {
			for range pixelsPerChannel {
				brightness := rng.IntN(100)
				if channel == label {
					brightness += 150
				}
				batch = append(batch, byte(brightness))
			}
		}
	}
	return batch
}

func TestRun_HandlesCIFAR10(t *testing.T) {
	const imageCount = 90
	env := newTestEnv(t)
	env.writeFile("cifar/cifar-10-batches-bin/data_batch_1.bin", string(generateCIFARBatch(0, imageCount)))
	env.writeFile("cifar/cifar-10-batches-bin/test_batch.bin", string(generateCIFARBatch(1, imageCount)))
	trials := env.runStudy("s", `dataset: {name: cifar10, path: cifar}
network: {widths: [4, 8]}
train: {epochs: 2, batch: 30}
methods: [{model: irae}, {model: umap, latent: 2, neighbors: 10}]`).parseTrials()
	require.Len(t, trials, 2)
	irae, umap := trials[0], trials[1]

	for _, trial := range trials {
		env.runCommand("export", trial.ID, "--out", trial.Model)
		assert.Equal(t, 100.0, trial.Test["acc5"], "%s must separate the three colours", trial.Model)
		assert.Len(t, env.readArray(trial.Model+"/test.npy"), imageCount)
		assert.Len(t, env.readArray(trial.Model + "/train.npy")[0], trial.Latent)
	}
	t.Run("IRAE uses the defaults for colour images", func(t *testing.T) {
		assert.Equal(t, 128, irae.Latent)
		assert.Equal(t, "conv", irae.Hyperparameters["kind"])
		assert.Equal(t, "hutchinson", irae.Hyperparameters["estimator"])
	})
	t.Run("IRAE's export has a 2D projection and a loss curve", func(t *testing.T) {
		assert.FileExists(t, env.resolvePath("irae/umap.npy"))
		assert.FileExists(t, env.resolvePath("irae/curve.csv"))
	})
	env.runSubtest("UMAP's export replaces it and has neither", func(t *testing.T) {
		assert.Equal(t, 2, umap.Latent)
		env.runCommand("export", umap.ID, "--out", "irae")
		assert.NoFileExists(t, env.resolvePath("irae/umap.npy"))
		assert.NoFileExists(t, env.resolvePath("irae/curve.csv"))
	})
	env.runSubtest("the results name the partial dataset", func(t *testing.T) {
		// 9 of the 90 images are held out for validation.
		assert.Contains(t, env.runCommand("results", "s"), "cifar10, with 81 training rows (not the full set)")
	})
}

// The schedules are listed by decreasing mean learning rate. Three epochs are far from convergence, so a lower mean
// learning rate leaves a higher error.
func TestRun_AppliesLearningRateSchedules(t *testing.T) {
	const study = tinyNetwork + "train: {epochs: 3, batch: 50, lr: 0.01, schedule: [constant, cosine, warm-cosine]}\nmethods: [{model: ae}]"
	var validationErrors []float64
	for _, trial := range newTestEnv(t).runStudy("s", study).parseTrials() {
		validationErrors = append(validationErrors, trial.Validation["mse"])
	}
	require.Len(t, validationErrors, 3)
	assert.IsIncreasing(t, validationErrors)
}
