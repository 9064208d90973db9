package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
)

func expandMNISTStudy(t *testing.T, text string) []catalog.TrialSpec {
	study, err := ParseStudy("s.yaml", []byte("dataset: mnist\n"+text))
	require.NoError(t, err)
	expansion, err := study.Expand(catalog.Datasets()["mnist"].Shape)
	require.NoError(t, err)
	return expansion.Trials
}

func TestExpand_TreatsNestedListsAsAxes(t *testing.T) {
	trials := expandMNISTStudy(t, `latent: [2, 3]
methods:
  - model: irae
    guide_weight: [0.1, 1]
    guide: [{model: pca}, {model: umap, neighbors: [5, 10], input: {model: [pca, simclr]}}]`)
	// 2 latent sizes × 2 weights × (PCA + 2 neighbor counts × 2 inputs).
	require.Len(t, trials, 2*2*(1+2*2))
	last := trials[len(trials)-1]
	guide, _ := last.GetNested(catalog.GuideKey)
	assert.Equal(t, 3, guide.Latent)
	assert.Equal(t, 10, guide.Values["neighbors"])
	input, _ := guide.GetNested(catalog.InputKey)
	assert.Equal(t, "simclr", input.Model)
}

func TestExpand_OmitsOptionalValuesThatChangeNothing(t *testing.T) {
	expected := expandMNISTStudy(t, "methods: [{model: irae, metric: simclr, simclr: {backbone: resnet18}}]")
	actual := expandMNISTStudy(t, "methods: [{model: irae, metric: simclr, feature_loss_weight: 0, regularizer_batch: 100, "+
		"simclr: {backbone: resnet18, augmentation: paper, schedule: cosine}}]")
	assert.Equal(t, expected, actual)
}

func TestExpand_ChoosesSmallBackboneForGrayImagesOnly(t *testing.T) {
	assert.Equal(t, "small", expandMNISTStudy(t, "methods: [{model: simclr}]")[0].Values[catalog.BackboneParam])
	assert.Nil(t, expandMNISTStudy(t, "methods: [{model: simclr, input: {model: pca}}]")[0].Values[catalog.BackboneParam])
	assert.Nil(t, catalog.GetDataDefaults("cifar10", catalog.Datasets()["cifar10"].Shape)[catalog.BackboneParam])
}

func TestExpand_GivesEachBackboneItsDefaults(t *testing.T) {
	trials := expandMNISTStudy(t, "methods: [{model: simclr, simclr: {backbone: [resnet18, small], batch: 64}}]")
	require.Len(t, trials, 2)
	resnet, small := trials[0].Values, trials[1].Values
	assert.Equal(t, 20, resnet["simclr.epochs"])
	assert.NotContains(t, resnet, "simclr.augmentation")
	assert.Equal(t, 8, small["simclr.epochs"])
	assert.Equal(t, "digits", small["simclr.augmentation"])
	assert.Equal(t, 64, small["simclr.batch"])
}

func TestParseStudy_RejectsInvalidChainsWithLine(t *testing.T) {
	tooDeep := strings.Repeat("{model: pca, input: ", MaxNestedMethods+1) + "{model: pca}" + strings.Repeat("}", MaxNestedMethods+1)
	for method, expected := range map[string]string{
		"&m {model: ae, input: *m}":                                "the alias *m is inside the value that it refers to",
		"{model: resnet18, input: {model: pca}}":                   "resnet18 cannot take the embedding of pca as its input: it needs images",
		"{model: ae, network: {kind: conv}, input: {model: pca}}":  "conv needs images",
		"{model: pca, latent: 9, input: {model: pca, latent: 4}}":  "latent is 9",
		"{model: ae, guide: {model: simclr}}":                      "simclr cannot be a guide",
		"{model: ae, guide: {model: umap, latent: 5}}":             `has no key "latent"`,
		"{model: pca, guide: {model: umap}}":                       `has no key "guide"`,
		"{model: ae, guide_weight: 1}":                             "guide_weight needs a guide",
		"{model: ae, input: {model: raw}}":                         "raw leaves rows unchanged",
		"{model: ae, input: pca}":                                  "it must be keys with values",
		"{model: irae, feature_loss_weight: 1}":                    `has no key "feature_loss_weight"`,
		"{model: ae, guide: {model: vgg16, input: {model: umap}}}": "vgg16 cannot be a guide",
		"{model: ae, input: {model: vgg16, input: {model: umap}}}": "input: vgg16 cannot take the embedding of umap",
		tooDeep: "over 8 nested methods",
		"{model: ae, guide: &a {model: ae, guide: &b {model: ae, guide: {model: pca}, input: {model: pca}}, input: *b}, input: *a}": "over 8 nested methods",
		"{model: ae, init: best, input: {model: pca}}": "cannot take the embedding of input",
	} {
		_, err := ParseStudy("s.yaml", []byte("dataset: mnist\nmethods:\n  - "+method))
		assert.ErrorContains(t, err, "s.yaml:3: ", method)
		assert.ErrorContains(t, err, expected, method)
	}
}

func TestExpand_LimitsDefaultLatentToWidthOfInput(t *testing.T) {
	trials := expandMNISTStudy(t, "methods: [{model: irae, metric: mahalanobis, input: {model: pca, input: {model: umap, latent: 16}}}]")
	assert.Equal(t, 16, trials[0].Values["input.latent"])
	assert.Equal(t, 16, trials[0].Values["mahalanobis.latent"])
}
