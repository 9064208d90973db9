package umap

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
)

// negativeSampleCount is the number of random embeddings that repel the head each time an edge is sampled.
const negativeSampleCount = 5

type edge struct {
	head, tail int32
	// frequency is the fraction of epochs that sample the edge, in units of 2⁻³².
	frequency uint32
}

func newEdge(head, tail int, weight float64) edge {
	return edge{int32(head), int32(tail), uint32(min(weight, 1) * math.MaxUint32)}
}

// optimiser updates embeddings by stochastic gradient descent. An edge's head is a row of heads, and its tail a row of
// tails. tails must be in pseudo-random order, because an update uses consecutive rows as its negative samples, which costs
// one random number and one memory access.
type optimiser struct {
	*forceTable
	heads, tails matrix.Dense
	// tailWeight is 1 if attraction also moves the tail, and 0 if the tails are fixed.
	tailWeight float32
	// rngState is the state of randomIndex, which the compiler can inline, unlike math/rand.
	rngState uint64
	// sampled is the buffer of sampleEdges.
	sampled [1024]edge
}

// run samples each edge in proportion to its weight. The learning rate decays linearly from learningRate to 0.
func (o *optimiser) run(ctx context.Context, edges []edge, epochs int, learningRate float32) error {
	step := selectStep(o.heads.Cols)
	for epoch := range epochs {
		if err := ctx.Err(); err != nil {
			return err
		}
		for chunk := range slices.Chunk(edges, len(o.sampled)) {
			step(o, o.sampleEdges(chunk, epoch), learningRate*(1-float32(epoch)/float32(epochs)))
		}
	}
	return nil
}

// sampleEdges returns the edges whose cumulative frequency crosses an integer in this epoch. The loop is branch-free.
func (o *optimiser) sampleEdges(edges []edge, epoch int) []edge {
	var n uint64
	for _, e := range edges {
		o.sampled[n] = e
		n += (uint64(e.frequency*uint32(epoch)) + uint64(e.frequency)) >> 32
	}
	return o.sampled[:n]
}

// randomIndex returns a random integer in [0, n), from Knuth's MMIX linear congruential generator.
func (o *optimiser) randomIndex(n int) int {
	o.rngState = o.rngState*6364136223846793005 + 1442695040888963407
	high, _ := bits.Mul64(o.rngState, uint64(n))
	return int(high)
}
