package bundle

import (
	"context"
	"math/bits"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/internal/parallel"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/models"
)

// programPool runs one graph on several devices concurrently, and keeps it compiled between calls.
// Between calls the channel holds one program for each device.
type programPool chan *blockProgram

// blockProgram is the graph compiled for one device, with a reusable input buffer.
type blockProgram struct {
	program *device.Program
	buffer  matrix.Dense
}

func newProgramPool(devices []*device.Device, build func(_ []*graph.Node, rows *graph.Node) []*graph.Node) (programPool, error) {
	pool := make(programPool, len(devices))
	for _, d := range devices {
		program, err := d.Compile(nil, func(_, in []*graph.Node) []*graph.Node { return build(nil, in[0]) })
		if err != nil {
			pool.close()
			return nil, err
		}
		pool <- &blockProgram{program: program}
	}
	return pool, nil
}

func (p programPool) close() {
	close(p)
	for idle := range p {
		idle.program.Close()
	}
}

// run evaluates the graph on rows, and copies its output i to outputs[i]. Each of outputs must have rows.Len() rows.
func (p programPool) run(ctx context.Context, rows matrix.Rows, outputs ...matrix.Dense) error {
	blockCount := (rows.Len() + models.BlockRows - 1) / models.BlockRows
	return parallel.For(ctx, blockCount, cap(p), func(_ context.Context, blockIndex int) error {
		program := <-p
		defer func() { p <- program }()
		first := blockIndex * models.BlockRows
		return program.runBlock(rows, first, min(models.BlockRows, rows.Len()-first), outputs)
	})
}

// runBlock evaluates rowCount rows from the index first. It pads them to a power of two by repeating the last row, so that
// few input shapes are compiled.
func (b *blockProgram) runBlock(rows matrix.Rows, first, rowCount int, outputs []matrix.Dense) error {
	indices := make([]int, 1<<bits.Len(uint(rowCount-1)))
	for i := range indices {
		indices[i] = first + min(i, rowCount-1)
	}
	b.buffer = matrix.GatherInto(b.buffer, rows, indices)
	results, err := b.program.Call(device.FromMatrix(b.buffer))
	for i, result := range results {
		copy(outputs[i].Slice(first, first+rowCount).Data, result.Data)
	}
	return err
}
