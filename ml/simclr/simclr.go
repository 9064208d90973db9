// Package simclr learns features without labels (Chen et al., 2020): of images with a convolutional Backbone, and of a
// table's rows with an MLP. A zero matrix.ImageShape selects the table backbone.
package simclr

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/training"
)

const projectionWidth = 128

// Options configures the loss, the augmentations and the backbone.
type Options struct {
	Temperature float64
	// Backbone and Augmentation apply only to images. Their zero values select the paper's method.
	Backbone     Backbone
	Augmentation Augmentation
	// GreyJitter is the probability of jittering a grayscale view's brightness and contrast. The paper uses 0.
	// With DigitsAugmentation or ObjectsAugmentation, 0 means 0.8.
	GreyJitter float64
	// SwapProbability is the probability that a value in a view of a table row is taken from another row.
	SwapProbability float64
	// Widths lists the table backbone's layer widths, of which the last is the feature count. Empty means {256, 256}.
	// The rank of the feature metric is at most the smallest width.
	Widths []int
	Seed   int
}

// Validate returns an error if o.Backbone or o.Augmentation is unknown, or is set for a table.
func (o Options) Validate(image matrix.ImageShape) error {
	isTable := image == matrix.ImageShape{}
	switch {
	case !slices.Contains([]Augmentation{PaperAugmentation, DigitsAugmentation, ObjectsAugmentation}, o.Augmentation):
		return fmt.Errorf("augmentation %q is unknown; use %q or %q, or omit augmentation for the paper's views",
			o.Augmentation, DigitsAugmentation, ObjectsAugmentation)
	case isTable && o.Augmentation != PaperAugmentation:
		return fmt.Errorf("augmentation %q needs images; omit augmentation and use swap for a table", o.Augmentation)
	case isTable && o.Backbone == SmallBackbone:
		return fmt.Errorf("backbone %q needs images; omit backbone for a table", o.Backbone)
	}
	return o.Backbone.validate()
}

// viewFunc writes to dst a view, which is a randomly augmented copy, of one row of batch.
type viewFunc func(dst []float32, batch matrix.Dense, row int, rng *rand.Rand)

// buildProjectionHead returns the MLP from features to the projections that the loss compares.
func buildProjectionHead(featureCount int) nets.Layer {
	return nets.MLP([]int{featureCount, featureCount, projectionWidth}, nets.ReLU())
}

// NewProblem returns the problem of training a backbone and its projection head on two augmented views of each row.
// It panics if options.Validate returns an error.
func NewProblem(rows matrix.Rows, image matrix.ImageShape, options Options) training.Problem {
	if err := options.Validate(image); err != nil {
		panic(err)
	}
	m := Model{Image: image, Backbone: options.Backbone}
	augment := newAugmenter(image, options)
	writeView := func(dst []float32, batch matrix.Dense, row int, rng *rand.Rand) {
		augment.writeView(dst, batch.Row(row), rng)
	}
	if m.isTable() {
		if len(options.Widths) == 0 {
			options.Widths = []int{defaultWidth, defaultWidth}
		}
		m.Sizes = append([]int{rows.Width()}, options.Widths...)
		writeView = newTableViewFunc(options.SwapProbability)
	}
	network := nets.Sequential{nets.Named{Layer: m.buildBackbone()}, nets.Named{Name: "head", Layer: buildProjectionHead(m.countFeatures())}}
	batch, views := matrix.New(0, rows.Width()), matrix.New(0, rows.Width())
	return training.Problem{
		InitialWeights: nets.InitWeights(network.Params(), options.Seed), Rows: rows.Len(), TermCount: 1,
		Batch: func(indices []int, rng *rand.Rand) []device.Array {
			batch = matrix.GatherInto(batch, rows, indices)
			views.Data = slices.Grow(views.Data[:0], 2*len(batch.Data))[:2*len(batch.Data)]
			for i := range indices {
				writeView(views.Row(i), batch, i, rng)
				writeView(views.Row(len(indices)+i), batch, i, rng)
			}
			return []device.Array{device.FromMatrix(views)}
		},
		Loss: func(weights, in []*graph.Node) (*graph.Node, []*graph.Node) {
			projections, _ := network.Apply(weights, in[0])
			loss := ntXent(projections, options.Temperature)
			return loss, []*graph.Node{loss}
		},
	}
}

// FinalizeModel returns the backbone for weights trained on NewProblem. It drops the projection head, and calibrates an image
// backbone's batch norms on rows.
func FinalizeModel(
	ctx context.Context, d *device.Device, weights []device.Array, rows matrix.Rows, image matrix.ImageShape, seed int,
) (*Model, error) {
	headArrayCount := len(buildProjectionHead(1).Params()) // The count is the same for any width.
	m := &Model{Image: image, weights: slices.Clone(weights[:len(weights)-headArrayCount])}
	if m.isTable() {
		m.Sizes = inferLayerSizes(m.weights)
		return m, nil
	}
	m.Backbone = inferBackbone(image, m.weights)
	return m, m.calibrateBatchNorms(ctx, d, rows, seed)
}
