// Package classifier trains an MLP on class labels. Its last hidden layer serves as a feature network.
package classifier

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/labels"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/training"
)

// Model is a classifier with its weights.
type Model struct {
	// Sizes lists the input width, at least one hidden width, and the number of classes.
	Sizes []int `json:"sizes"`
	// Weights holds the initial weights until the caller assigns the trained ones.
	Weights []device.Array `json:"-"`
}

// New returns an untrained classifier. classes holds the zero-based class of each training row.
func New(inputWidth int, hiddenWidths []int, classes []int32, seed int) *Model {
	classCount := int(slices.Max(classes)) + 1
	m := &Model{Sizes: slices.Concat([]int{inputWidth}, hiddenWidths, []int{classCount})}
	m.Weights = nets.InitWeights(m.buildLayers().Params(), seed)
	return m
}

// buildLayers uses a smooth activation, so that the features' Jacobian is differentiable.
func (m *Model) buildLayers() nets.Sequential { return nets.MLP(m.Sizes, nets.SiLU()) }

// NewProblem returns the problem of minimizing the cross-entropy on the rows whose class is not labels.None.
func (m *Model) NewProblem(rows matrix.Rows, classes []int32) training.Problem {
	labelledIndices := labels.FindLabelled(classes)
	rows = matrix.GatherView(rows, labelledIndices)
	classes = matrix.GatherSlice(classes, 1, labelledIndices)
	return training.Problem{
		InitialWeights: m.Weights, Rows: rows.Len(), TermCount: 1,
		Batch: func(indices []int, _ *rand.Rand) []device.Array {
			targets := matrix.New(len(indices), m.Sizes[len(m.Sizes)-1])
			for i, index := range indices {
				targets.Row(i)[classes[index]] = 1
			}
			return []device.Array{device.FromMatrix(matrix.Gather(rows, indices)), device.FromMatrix(targets)}
		},
		Loss: func(weights, in []*graph.Node) (*graph.Node, []*graph.Node) {
			logits, _ := m.buildLayers().Apply(weights, in[0])
			loss := nets.CrossEntropy(logits, in[1])
			return loss, []*graph.Node{loss}
		},
	}
}

// Features returns the frozen network from rows to the last hidden layer.
func (m *Model) Features() nets.Frozen {
	layers := m.buildLayers()
	return nets.Freeze(layers[:len(layers)-1], m.Weights)
}

// Marshal returns the model as a safetensors file.
func (m *Model) Marshal() ([]byte, error) {
	return nets.MarshalWeights(m, m.buildLayers().Params(), m.Weights)
}

// Unmarshal reads what Marshal wrote.
func Unmarshal(data []byte) (*Model, error) {
	var m Model
	r, err := tensorfile.Open(data, &m)
	if err != nil {
		return nil, err
	}
	if len(m.Sizes) < 3 {
		return nil, errors.New("the file is not a classifier: its description has no hidden layer")
	}
	m.Weights, err = nets.ReadWeights(r, m.buildLayers().Params())
	return &m, err
}
