package planner

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

func buildPlan(text string) (*step.Plan, error) {
	if !strings.Contains(text, "dataset") {
		text += "\ndataset: mnist"
	}
	return BuildPlan(Must(config.ParseStudy("s.yaml", []byte(text))), fakeResolver{})
}

// fakeResolver treats every copy of a dataset as the published one, and uses a file's base name as its digest.
type fakeResolver struct{}

func (fakeResolver) ResolveDataset(name, _ string) (map[string]catalog.File, error) {
	return catalog.Datasets()[name].Files, nil
}

func (fakeResolver) ResolveCustomDataset(d config.Dataset) (string, step.Dataset, error) {
	return path.Base(d.Path), step.Dataset{Name: path.Base(d.Path), Rows: 200_000, Width: 30, Labelled: d.Custom.Label != ""}, nil
}

func (fakeResolver) ResolveConstraints(_, file string) (string, error) { return path.Base(file), nil }

func (fakeResolver) ResolveDigest(reference string) (string, error) { return path.Base(reference), nil }

// ResolveBackbone describes an MLP for the reference "classifier", and otherwise SimCLR on greyscale images.
func (fakeResolver) ResolveBackbone(reference string) (catalog.Backbone, error) {
	if reference == "classifier" {
		return catalog.Backbone{Widths: []int{256, 64}}, nil
	}
	return catalog.Backbone{Channels: 1}, nil
}

// listStepKeys returns the keys of a study's steps of one kind.
func listStepKeys(text, kind string) []string {
	found := map[string]bool{}
	for _, job := range Must(buildPlan(text)).Jobs {
		for _, s := range job.Steps {
			if s.Kind == kind {
				found[s.Key()] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func TestBuildPlan_KeysDependOnlyOnEffectiveParams(t *testing.T) {
	const base = "methods: [{model: irae, metric: invden, alpha: [0.1, 1]}]"
	with := func(more string) string { return strings.Replace(base, "invden", "invden, "+more, 1) }
	for _, c := range []struct {
		other            string
		sameGMM, sameFit bool
	}{
		{base + "\nname: another\nselect: test", true, true},
		{strings.Replace(base, "[0.1, 1]", "[1.0, 1e-1]", 1), true, true},
		{with("epsilon: 1, estimator: exact, components: 10, train: {epochs: 30}"), true, true},
		{base + "\ndataset: {name: mnist, path: elsewhere, limit: 99999}", true, true},
		{with("epsilon: 2"), true, false},
		{with("density: raw"), true, false},
		{with("estimator: hutchinson"), true, false},
		{base + "\nseeds: 1", true, false},
		{base + "\nlatent: 3", true, false},
		{base + "\ntrain: {epochs: 301}", true, false},
		{base + "\nnetwork: {activation: relu}", true, false},
		{with("components: 5"), false, false},
		{base + "\ndataset: {name: mnist, validation: 0.2}", false, false},
		{base + "\ndataset: {name: mnist, seed: 1}", false, false},
	} {
		gmm, fit := slices.Equal(listStepKeys(base, "gmm"), listStepKeys(c.other, "gmm")),
			slices.Equal(listStepKeys(base, catalog.FitKind), listStepKeys(c.other, catalog.FitKind))
		if gmm != c.sameGMM || fit != c.sameFit {
			t.Errorf("%s: same GMM %v and same fits %v, expected %v and %v", c.other, gmm, fit, c.sameGMM, c.sameFit)
		}
	}
}

func TestBuildPlan_SharesFitOfAEAndAlphaZero(t *testing.T) {
	const study = "methods: [{model: ae}, {model: irae, metric: [identity, invden], alpha: 0, epsilon: [1, 2]}]"
	if fits, scores := len(listStepKeys(study, catalog.FitKind)), len(listStepKeys(study, catalog.ScoreKind)); fits != 1 || scores != 4 {
		t.Errorf("actual %d fits and %d scores, expected 1 and 4", fits, scores)
	}
}

func TestBuildPlan_OrdersTrajectoryByLength(t *testing.T) {
	plan := Must(buildPlan("train: {epochs: [5, 3, 4], schedule: [constant, cosine]}\nmethods: [{model: ae}]"))
	epochs, seen := map[string]any{"": 0}, map[string]bool{"": true}
	for _, job := range plan.Jobs[1:] {
		params := job.FirstStep().Params
		epochs[job.Key] = params["epochs"]
		expected := map[any]int{4: 3, 5: 4}[params["epochs"]]
		if params["schedule"] == "cosine" {
			expected = 0
		}
		if !seen[job.After] || epochs[job.After] != expected {
			t.Errorf("%v waits for the run of %v epochs, expected %v, earlier in the plan", params, epochs[job.After], expected)
		}
		seen[job.Key] = true
	}
	for _, trial := range plan.Trials {
		if actual, expected := epochs[plan.Jobs[trial.Job].Key], trial.Spec.Values["epochs"]; actual != expected {
			t.Errorf("the trial of %v epochs has the job of %v", expected, actual)
		}
	}
}

func TestBuildPlan_SharesFeatureNetworks(t *testing.T) {
	const study = "seeds: [0, 1]\nmethods: [{model: [irae, irvae], metric: [simclr, resnet18], weights: [a/w, b/w], latent: [2, 4]}]"
	for kind, expected := range map[string]int{"simclr": 1, catalog.BaselineKind: 1, "weights": 1, catalog.FitKind: 16,
		catalog.ProjectKind: 8} {
		if actual := len(listStepKeys(study, kind)); actual != expected {
			t.Errorf("actual %d %s steps, expected %d", actual, kind, expected)
		}
	}
}

func TestBuildPlan_EstimatesImportedEncoderLikeOriginal(t *testing.T) {
	for _, metric := range []string{"simclr", "classifier"} {
		plan := Must(buildPlan("simclr: {backbone: resnet18}\nmethods: [{model: irae, metric: " + metric + "}, " +
			"{model: irae, metric: encoder, encoder: " + metric + "}]"))
		if own, imported := plan.Jobs[plan.Trials[0].Job].Cost, plan.Jobs[plan.Trials[1].Job].Cost; own != imported {
			t.Errorf("%s: actual %v, expected %v", metric, imported, own)
		}
	}
}

func TestBuildPlan_SharesClassicalSteps(t *testing.T) {
	for _, c := range []struct {
		study, kind string
		expected    int
	}{
		{"latent: [2, 3]\nmethods: [{model: [isomap, le, lle, lpp, npe], neighbors: [10, 20]}]", catalog.GraphKind, 2},
		{"seeds: [0, 1, 2]\nmethods: [{model: [pca, mds, isomap, le, lle, lpp, npe]}]", catalog.FitKind, 7},
		{"seeds: [0, 1, 2]\nmethods: [{model: [ica, rca, itml]}]", catalog.FitKind, 9},
		{"seeds: [0, 1]\nmethods: [{model: rca, chunklets: [a/c.csv, b/c.csv], chunklet_size: [3, 4]}]", catalog.FitKind, 1},
		{"latent: [2, 3]\nmethods: [{model: raw}]", catalog.FitKind, 1},
		// One PCA serves as a trial and as the metric, and ITML's key does not reach it.
		{"methods: [{model: irae, metric: mahalanobis, mahalanobis: {latent: 8, gamma: [1, 2]}}, {model: pca, latent: 8}]", catalog.FitKind, 2},
	} {
		if actual := len(listStepKeys(c.study, c.kind)); actual != c.expected {
			t.Errorf("%s: actual %d %s steps, expected %d", c.study, actual, c.kind, c.expected)
		}
		plan, known := Must(buildPlan(c.study)), map[string]bool{}
		for _, job := range plan.Jobs {
			known[job.Key] = true
			if slices.ContainsFunc(job.Dependencies, func(key string) bool { return !known[key] }) || len(plan.Baselines) > 0 {
				t.Errorf("%s: job %v needs one that does not come before it, or a trial is a baseline too", c.study, job.FirstStep().Params)
			}
		}
	}
}

func TestBuildPlan_AppliesCustomDatasetDefaults(t *testing.T) {
	params := Must(buildPlan("dataset: {path: a.csv}\ntrain: {lr: 0.01}\nmethods: [{model: ae}]")).Trials[0].Spec.Values
	if actual, expected := fmt.Sprint(params["widths"], params["activation"], params["epochs"],
		params["lr"]), fmt.Sprint([]int{64, 64, 64}, "silu", 5, 0.01); actual != expected {
		t.Errorf("200,000 rows of 30 columns get %s, expected %s", actual, expected)
	}
}

func TestBuildPlan_TrainsClassifierOnStudySplit(t *testing.T) {
	for _, named := range []string{"", "dataset: mnist"} {
		if actual := listStepKeys("dataset: mnist\nmethods: [{model: irae, metric: classifier, classifier: {"+named+"}}]",
			catalog.DataKind); len(actual) != 1 {
			t.Errorf("with %q, the classifier has rows of its own", named)
		}
	}
}

func TestBuildPlan_RejectsInvalidTrials(t *testing.T) {
	for text, expected := range map[string]string{
		"dataset: fashion-sample\nmethods: [{model: irae, metric: classifier, classifier: {dataset: fashion-mnist}}]": "would learn held-out labels",
		"dataset: cifar10\nmethods: [{model: irae, metric: classifier, classifier: {dataset: mnist}}]":                "takes rows of width 784",
		"dataset: s-curve\nmethods: [{model: irae, metric: classifier}]":                                              "s-curve has none",
		"methods: [{model: irae, metric: convnext, weights: w, size: 224, alpha: 0, latent: 512}]":                    "the limit is 32 GB",
		"dataset: s-curve\nmethods: [{model: irae, metric: vgg16}]":                                                   "it needs images",
		"dataset: s-curve\nmethods: [{model: irae, metric: simclr, simclr: {grey_jitter: 0.5}}]":                      "grey_jitter is for images",
		"methods: [{model: ae, latent: 4, guide: {model: tsne}}]":                                                     "guide: latent is 4, and tsne supports at most 3",
		"dataset: s-curve\nmethods: [{model: pca, latent: 4}]":                                                        "at most 3 directions",
		"dataset: s-curve\nmethods: [{model: irae, metric: mahalanobis, mahalanobis: {model: itml}}]":                 "no labels to draw pairs from",
		"methods: [{model: irae, latent: 8, metric: mahalanobis, mahalanobis: {latent: 4}}]":                          "raise latent under mahalanobis",
		"dataset: {path: large.csv}\nmethods: [{model: isomap, landmarks: 200000}]":                                   "set landmarks: 2000",
		"dataset: two-moons\nmethods: [{model: irae, metric: height}]":                                                "three dimensions",
		"network: {kind: conv, widths: [1, 1, 1, 1, 1]}\nmethods: [{model: ae}]":                                      "allows 4 times",
	} {
		if _, err := buildPlan(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual %v, expected an error with %q", text, err, expected)
		}
	}
}

func TestBuildPlan_RejectsCostAboveLimit(t *testing.T) {
	for text, expected := range map[string]string{
		"train: {epochs: 100000, batch: 1}":                             "lower epochs or raise batch",
		"network: {widths: [8192, 8192, 8192, 8192, 8192, 8192, 8192]}": "the limit is 32 GB",
	} {
		if _, err := buildPlan(text + "\nmethods: [{model: ae}]"); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual %v, expected an error with %q", text, err, expected)
		}
	}
}

func TestLockKey_IsEqualForJobsWithOneFit(t *testing.T) {
	aePlan := Must(buildPlan("latent: 5\nmethods: [{model: ae}]"))
	aeJob := aePlan.Jobs[aePlan.Trials[0].Job]
	assert.Equal(t, aeJob.Key, aeJob.LockKey())
	plan := Must(buildPlan("latent: 5\nmethods: [{model: irae, metric: [identity, invden], alpha: [0, 1]}]"))
	for _, trial := range plan.Trials {
		job := plan.Jobs[trial.Job]
		expected := job.Key
		if trial.Spec.Values["alpha"] == 0.0 {
			expected = aeJob.Key
		}
		assert.Equal(t, expected, job.LockKey(), trial.Spec)
	}
}

func (fakeResolver) ResolveCommandFiles(paths map[string]string) (string, error) {
	return fmt.Sprint("archive of ", len(paths), " files"), nil
}
