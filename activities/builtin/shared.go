package builtin

import (
	"context"

	"github.com/isosweep/isosweep/ml/classifier"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/gmm"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/simclr"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// The steps in this file learn, from the training rows alone, a model that several trials share.

// buildGraph outputs the k-nearest-neighbor graph of the manifold methods.
func buildGraph(ctx context.Context, s *stepRun) error {
	var params struct {
		Neighbors int
		Distance  neighbors.Distance
	}
	data, err := s.loadDataset(ctx, &params)
	if err != nil {
		return err
	}
	graph, err := manifold.NewGraphWithDistance(ctx, s.Device, data.Train.Rows, params.Neighbors, s.Seed, params.Distance)
	if err != nil {
		return err
	}
	return s.setModelOutput(graph)
}

// varianceRegularizer is added to each variance of the mixture. It is scikit-learn's default for reg_covar.
const varianceRegularizer = 1e-6

// fitMixture outputs the Gaussian mixture whose density defines the invden metric.
func fitMixture(ctx context.Context, s *stepRun) error {
	var params struct{ Components int }
	data, err := s.loadDataset(ctx, &params)
	if err != nil {
		return err
	}
	options := gmm.Options{Components: params.Components, Regularizer: varianceRegularizer, Seed: s.Seed}
	mixture, err := gmm.Fit(ctx, s.Device, data.Train.Rows, options)
	if err != nil {
		return err
	}
	if !mixture.Converged {
		s.AddWarning("EM reached its limit of iterations before it converged")
	}
	s.SetValue("log_density.median", mixture.Median)
	s.SetValue("log_density.deviation", mixture.Deviation)
	return s.setModelOutput(mixture)
}

// trainSimCLR outputs the network whose features define the simclr metric.
func trainSimCLR(ctx context.Context, s *stepRun) error {
	var params struct {
		Temperature, Swap float64
		GreyJitter        float64 `json:"grey_jitter"`
		Backbone          simclr.Backbone
		Augmentation      simclr.Augmentation
	}
	data, err := s.loadDataset(ctx, &params)
	if err != nil {
		return err
	}
	options := simclr.Options{
		Temperature: params.Temperature, Backbone: params.Backbone, Augmentation: params.Augmentation,
		GreyJitter: params.GreyJitter, SwapProbability: params.Swap, Seed: s.Seed,
	}
	if err := options.Validate(data.Image); err != nil {
		return err
	}
	weights, err := s.Train(ctx, simclr.NewProblem(data.Train.Rows, data.Image, options))
	if err != nil {
		return err
	}
	network, err := simclr.FinalizeModel(ctx, s.Device, weights, data.Train.Rows, data.Image, s.Seed)
	if err != nil {
		return err
	}
	return s.setNetworkOutput(network, data.Scaling)
}

// trainClassifier outputs the network whose last hidden layer defines the classifier metric.
func trainClassifier(ctx context.Context, s *stepRun) error {
	var params struct{ Widths []int }
	data, err := s.loadDataset(ctx, &params)
	if err != nil {
		return err
	}
	network := classifier.New(data.Train.Rows.Width(), params.Widths, data.Train.Labels, s.Seed)
	network.Weights, err = s.Train(ctx, network.NewProblem(data.Train.Rows, data.Train.Labels))
	if err != nil {
		return err
	}
	return s.setNetworkOutput(network, data.Scaling)
}

// setNetworkOutput outputs network together with the scaling of its input, which a study that imports it needs.
func (s *stepRun) setNetworkOutput(network marshaler, scaling datasets.Scaling) error {
	file, err := network.Marshal()
	if err != nil {
		return err
	}
	file, err = tensorfile.Extend(file, scaling.Put)
	if err != nil {
		return err
	}
	return s.setImportableModelOutput(file)
}
