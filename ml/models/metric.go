package models

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/classifier"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/gmm"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/pretrained"
	"github.com/isosweep/isosweep/ml/simclr"
)

// Metric names a metric and its parameters, as a study does. The zero value is the identity.
type Metric struct {
	Name    string  `json:"metric,omitempty"`
	Density string  `json:"density,omitempty"`
	Epsilon float64 `json:"epsilon,omitempty"`
	Size    int     `json:"size,omitempty"`
}

// Space describes the rows that a metric measures.
type Space struct {
	Image   matrix.ImageShape
	Scaling datasets.Scaling
}

// HasFile reports whether the metric has a mixture, a network or a projection to load.
func (m Metric) HasFile() bool { return m.Name != "" && m.Name != "identity" && m.Name != "height" }

// Load returns the metric. file is the model of its shared step, and is ignored unless HasFile returns true.
func (m Metric) Load(file []byte, space Space) (metrics.Metric, error) {
	switch m.Name {
	case "", "identity":
		return metrics.Euclidean{}, nil
	case "height":
		return metrics.Height{}, nil
	case "invden":
		mixture, err := gmm.Unmarshal(file)
		return metrics.InverseDensity{Mixture: mixture, Epsilon: m.Epsilon, Raw: m.Density == "raw"}, err
	}
	network, err := m.LoadFeatureNetwork(file, space)
	return metrics.Feature{Network: network}, err
}

// LoadFeatureNetwork returns the frozen network of a feature metric.
func (m Metric) LoadFeatureNetwork(file []byte, space Space) (nets.Frozen, error) {
	switch m.Name {
	case "simclr":
		return loadFrozen(file, simclr.Unmarshal, (*simclr.Model).Features)
	case "classifier":
		return loadFrozen(file, classifier.Unmarshal, (*classifier.Model).Features)
	case "mahalanobis":
		return loadFrozen(file, linear.Unmarshal, (*linear.Model).Metric)
	case "encoder":
		return loadFrozen(file, LoadEncoder, space.adaptEncoder)
	}
	return pretrained.Load(m.Name, file, space.Image, m.Size)
}

func loadFrozen[M any](file []byte, parse func([]byte) (M, error), freeze func(M) nets.Frozen) (nets.Frozen, error) {
	model, err := parse(file)
	if err != nil {
		return nets.Frozen{}, err
	}
	return freeze(model), nil
}

// adaptEncoder prepends a layer that converts rows from this study's scaling to that of the study that trained other.
func (s Space) adaptEncoder(other *ImportedEncoder) nets.Frozen {
	if ratio, isLogarithmic := s.Scaling.Preprocessing.ComputeConversion(other.Scaling.Preprocessing); ratio != 1 {
		var unscale, scale rescaling
		unscale.gain, unscale.shift = s.Scaling.ComputeConversion(datasets.Scaling{}, other.InputWidth)
		scale.gain, scale.shift = datasets.Scaling{}.ComputeConversion(other.Scaling, other.InputWidth)
		return nets.Freeze(nets.Sequential{unscale, newRenormalization(ratio, isLogarithmic), scale, other.Network}, nil)
	}
	if len(s.Scaling.Scale)+len(other.Scaling.Scale) == 0 {
		return other.Network
	}
	gain, shift := s.Scaling.ComputeConversion(other.Scaling, other.InputWidth)
	return nets.Freeze(nets.Sequential{rescaling{gain, shift}, other.Network}, nil)
}

// rescaling is the layer gain·x + shift, column by column.
type rescaling struct{ gain, shift []float32 }

func (rescaling) Params() []nets.Param { return nil }

func (r rescaling) Apply(_ []*graph.Node, x *graph.Node) (*graph.Node, nets.JVP) {
	applyGain := func(t *graph.Node) *graph.Node {
		return graph.Mul(t, nets.BroadcastChannels(graph.Const(t.Graph(), r.gain), t))
	}
	return graph.Add(applyGain(x), nets.BroadcastChannels(graph.Const(x.Graph(), r.shift), x)), applyGain
}
