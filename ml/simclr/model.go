package simclr

import (
	"errors"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// Model is a trained backbone.
type Model struct {
	// Image is zero for a table.
	Image matrix.ImageShape
	// Backbone applies only to images.
	Backbone Backbone
	// Sizes lists a table's number of columns, and then its layers' widths.
	Sizes   []int
	weights []device.Array
}

// description is a Model's JSON metadata. A table model stores a zero ImageShape, which distinguishes its file from a classifier's.
type description struct {
	*matrix.ImageShape
	Sizes    []int    `json:"sizes,omitempty"`
	Backbone Backbone `json:"backbone,omitempty"`
}

func (m *Model) isTable() bool { return m.Image == matrix.ImageShape{} }

func (m *Model) buildBackbone() nets.Layer {
	if m.isTable() {
		return buildMLP(m.Sizes)
	}
	return m.Backbone.buildLayers(m.Image, nil)
}

// ListWidths returns the widths or channel counts of the layers up to the features. It returns nil for ResNet-18.
func (m *Model) ListWidths() []int {
	switch {
	case m.isTable():
		return slices.Clone(m.Sizes[1:])
	case m.Backbone == SmallBackbone:
		return slices.Clone(smallWidths[:])
	}
	return nil
}

func (m *Model) countFeatures() int {
	if widths := m.ListWidths(); len(widths) > 0 {
		return widths[len(widths)-1]
	}
	return nets.ResNetFeatures
}

// Features returns the frozen network from rows to the backbone's features.
func (m *Model) Features() nets.Frozen { return nets.Freeze(m.buildBackbone(), m.weights) }

// Marshal returns the model as a safetensors file.
func (m *Model) Marshal() ([]byte, error) {
	return nets.MarshalWeights(description{&m.Image, m.Sizes, m.Backbone}, m.buildBackbone().Params(), m.weights)
}

// Unmarshal reads what Marshal wrote.
func Unmarshal(data []byte) (*Model, error) {
	var d description
	r, err := tensorfile.Open(data, &d)
	if err != nil {
		return nil, err
	}
	if d.ImageShape == nil || *d.ImageShape == (matrix.ImageShape{}) && len(d.Sizes) < 2 {
		return nil, errors.New("the file is not a SimCLR model: it describes neither images nor a table")
	}
	if err := d.Backbone.validate(); err != nil {
		return nil, err
	}
	m := Model{Image: *d.ImageShape, Backbone: d.Backbone, Sizes: d.Sizes}
	m.weights, err = nets.ReadWeights(r, m.buildBackbone().Params())
	return &m, err
}
