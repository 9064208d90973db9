package catalog

import "github.com/isosweep/isosweep/config/param"

// RawModel uses the rows themselves as their embedding, so its latent size is their width.
const RawModel = "raw"

// The parameters of RCA and ITML that say which rows belong together.
const (
	// ChunkletsParam and PairsParam are each a file, or a number of constraints to draw from the labels.
	ChunkletsParam = "chunklets"
	PairsParam     = "pairs"
	// ChunkletSizeParam applies only to chunklets that are drawn from the labels.
	ChunkletSizeParam = "chunklet_size"
)

// regularizerBatchParam is the number of rows of each batch on which the regularizer is estimated. Without it, all are used.
const regularizerBatchParam = "regularizer_batch"

// The optional keys of a study's train section.
const (
	WeightDecayParam = "weight_decay"
	// EarlyStoppingParam makes a fit return the weights with the lowest validation loss.
	EarlyStoppingParam = "early_stopping"
)

// The learning rate schedules.
const (
	ConstantSchedule   = "constant"
	CosineSchedule     = "cosine"
	WarmCosineSchedule = "warm-cosine"
)

// Model describes a method of computing an embedding.
type Model struct {
	Version int
	Params  []param.Spec
	// Dependencies lists the shared steps that the fit reads.
	Dependencies []Dependency
	// IsNetwork is set for an autoencoder, which takes the study's network and train sections.
	IsNetwork bool
	// BaseModel is set for a model with an isometric regularizer, which takes a metric. It names the same model without the regularizer.
	BaseModel string
	// IsDeterministic is set if the fit ignores its seed, so that all seeds share one fit.
	IsDeterministic bool
	// IsLinear is set if the model is a linear projection, which can serve as the mahalanobis metric.
	IsLinear bool
	// IsFeatureNetwork is set if the embedding is the features of the network of the metric with the same name.
	IsFeatureNetwork bool
	// ConstraintsParam is ChunkletsParam or PairsParam for a model that learns from such constraints, and otherwise "".
	ConstraintsParam string
	// maxLatent, if not 0, is the largest latent size that the model supports.
	maxLatent int
	// estimateCost is set for every model that is not a network.
	estimateCost func(TrialSpec, DataShape) Cost
}

// AllParams returns the parameters of the model and of its dependencies.
func (m Model) AllParams() []param.Spec { return appendDependencyParams(m.Params, m.Dependencies) }

// listModels returns the table of models. A default of 0 lets the method choose the value from the data.
func listModels() map[string]Model {
	distance := param.Spec{Name: "distance", Default: "euclidean", Domain: param.OneOf("euclidean", "cosine"),
		Optional: true, OmitsDefault: true, AlwaysDisplayed: true}
	graph := []Dependency{{Kind: GraphKind, Params: []param.Spec{
		{Name: "neighbors", Default: 10, Domain: param.IntRange(1, 500), AlwaysDisplayed: true},
		distance,
	}}}
	subspace := param.Spec{Name: "subspace", Default: 0, Domain: param.IntRange(0, 4096)}
	constraintsDomain := param.NumberOrPath(param.IntRange(0, 1_000_000), "a CSV file")
	return map[string]Model{
		"ae":   {Version: 2, IsNetwork: true, Params: listAutoencoderParams()},
		"irae": {Version: 2, IsNetwork: true, BaseModel: "ae", Params: listRegularizerParams(0.01)},
		"vae":  {Version: 2, IsNetwork: true, Params: listAutoencoderParams()},
		// On MNIST a row's negative ELBO varies about 10,000 times as much as its mean squared error, so alpha is that much larger.
		"irvae": {Version: 2, IsNetwork: true, BaseModel: "vae", Params: listRegularizerParams(100)},

		"umap": {Version: 2, estimateCost: estimateUMAPCost, Params: []param.Spec{
			{Name: "neighbors", Default: 15, Domain: param.IntRange(2, 200), AlwaysDisplayed: true},
			{Name: "min_dist", Default: 0.1, Domain: param.Fraction()},
			distance,
		}},
		"tsne": {Version: 1, maxLatent: 3, estimateCost: estimateTSNECost, Params: []param.Spec{
			{Name: "perplexity", Default: 30.0, AlwaysDisplayed: true,
				Domain: param.Float("a number from 1 to 500", func(v float64) bool { return v >= 1 && v <= 500 })},
			distance,
		}},
		"isomap": {Version: 1, IsDeterministic: true, Dependencies: graph, estimateCost: estimateIsomapCost, Params: []param.Spec{
			{Name: "landmarks", Default: 0, Domain: param.IntRange(0, 1_000_000)},
		}},
		"le":  {Version: 1, IsDeterministic: true, Dependencies: graph, estimateCost: estimateLaplacianCost},
		"lle": {Version: 1, IsDeterministic: true, Dependencies: graph, estimateCost: estimateLLECost},

		RawModel: {Version: 1, IsDeterministic: true, estimateCost: estimateRawCost},
		"pca":    {Version: 1, IsLinear: true, IsDeterministic: true, estimateCost: estimateLinearCost},
		"mds":    {Version: 1, IsLinear: true, IsDeterministic: true, estimateCost: estimateLinearCost},
		"ica": {Version: 1, IsLinear: true, estimateCost: estimateLinearCost, Params: []param.Spec{
			{Name: "iterations", Default: 200, Domain: param.IntRange(1, 100_000)},
		}},
		"lpp": {Version: 1, IsLinear: true, IsDeterministic: true, Dependencies: graph, estimateCost: estimateLinearCost,
			Params: []param.Spec{subspace}},
		"npe": {Version: 1, IsLinear: true, IsDeterministic: true, Dependencies: graph, estimateCost: estimateLinearCost,
			Params: []param.Spec{subspace}},
		"rca": {Version: 1, IsLinear: true, ConstraintsParam: ChunkletsParam, estimateCost: estimateLinearCost, Params: []param.Spec{
			{Name: ChunkletsParam, Default: 0, Domain: constraintsDomain},
			{Name: ChunkletSizeParam, Default: 5, Domain: param.IntRange(2, 10_000)},
			{Name: "shrinkage", Default: 0.0, Domain: param.Fraction()},
			subspace,
		}},
		"itml": {Version: 1, IsLinear: true, ConstraintsParam: PairsParam, estimateCost: estimateLinearCost, Params: []param.Spec{
			{Name: PairsParam, Default: 0, Domain: constraintsDomain},
			{Name: "gamma", Default: 1.0, Domain: param.Float("a number above 0, up to 1e6", func(v float64) bool { return v > 0 && v <= 1e6 })},
			subspace,
		}},
	}
}

func listAutoencoderParams() []param.Spec {
	return []param.Spec{
		{Name: GuideWeightParam, Default: defaultGuideWeight, Domain: param.NonNegative(), Optional: true, AlwaysDisplayed: true},
		{Name: InitParam, Default: "", Domain: newStoredModelDomain(), Optional: true, AlwaysDisplayed: true},
	}
}

func listRegularizerParams(defaultAlpha float64) []param.Spec {
	return append([]param.Spec{
		{Name: "alpha", Default: defaultAlpha, Domain: param.NonNegative(), AlwaysDisplayed: true},
		{Name: "estimator", Default: "auto", Domain: param.OneOf("auto", "exact", "hutchinson")},
		{Name: regularizerBatchParam, Default: 0, Domain: param.IntRange(2, 65_536), Optional: true, AlwaysDisplayed: true},
	}, listAutoencoderParams()...)
}

// listNetworkParams leaves the default of widths to NormalizeValues, since it depends on kind.
func listNetworkParams() []param.Spec {
	return []param.Spec{
		{Name: "kind", Default: "mlp", Domain: param.OneOf("mlp", "conv")},
		{Name: "widths", Domain: param.IntList(0, 16)},
		{Name: "activation", Default: "silu", Domain: param.OneOf("relu", "silu", "elu", "tanh")},
	}
}

// listTrainParams leaves the default of lr to NormalizeValues, since it depends on widths and schedule.
func listTrainParams() []param.Spec {
	return []param.Spec{
		{Name: "epochs", Default: 30, Domain: param.IntRange(1, 100_000)},
		{Name: "batch", Default: 100, Domain: param.IntRange(1, 65_536)},
		{Name: "lr", Domain: param.Positive()},
		{Name: "schedule", Default: WarmCosineSchedule, Domain: param.OneOf(ConstantSchedule, CosineSchedule, WarmCosineSchedule)},
		{Name: "precision", Default: "float32", Domain: param.OneOf("float32", "bfloat16")},
		{Name: WeightDecayParam, Default: 0.0, Optional: true, OmitsDefault: true,
			Domain: param.Float("a number from 0 to 100", func(v float64) bool { return v >= 0 && v <= 100 })},
		{Name: EarlyStoppingParam, Default: false, Domain: param.NativeBool(), Optional: true, OmitsDefault: true},
	}
}
