package device

import (
	"context"
	"errors"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/isosweep/isosweep/ml/matrix"
)

var errNoState = errors.New("the program is closed, or a failed call freed its state")

// Array is a float32 tensor on the host.
type Array struct {
	Dims []int
	Data []float32
}

// CountElements returns the number of elements of an array with the dimensions dims.
func CountElements(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

// FromMatrix returns an Array that shares m's data.
func FromMatrix(m matrix.Dense) Array { return Array{Dims: []int{m.Len(), m.Cols}, Data: m.Data} }

// FromScalar returns an Array of rank 0.
func FromScalar(v float64) Array { return Array{Data: []float32{float32(v)}} }

func (d *Device) uploadArrays(arrays ...Array) ([]*tensors.Tensor, error) {
	out := make([]*tensors.Tensor, len(arrays))
	for i, a := range arrays {
		buffer, err := d.BufferFromFlatData(0, a.Data, shapes.Make(dtypes.Float32, a.Dims...))
		if err == nil {
			out[i], err = tensors.FromBuffer(buffer)
		}
		if err != nil {
			Free(out)
			return nil, err
		}
	}
	return out, nil
}

func downloadTensors(ts []*tensors.Tensor) ([]Array, error) {
	out := make([]Array, len(ts))
	for i, t := range ts {
		data, err := tensors.CopyFlatData[float32](t)
		if err != nil {
			return nil, err
		}
		out[i] = Array{Dims: t.Shape().Dimensions, Data: data}
	}
	return out, nil
}

// Free releases the tensors' device memory without waiting for the garbage collector. It skips nil tensors.
func Free(ts []*tensors.Tensor) {
	for _, t := range ts {
		if t != nil {
			_ = t.FinalizeAll() // It fails only if the device is closed, which has freed the memory.
		}
	}
}

// Program is a graph with state that stays on the device between calls. It is compiled once for each set of
// input shapes, and is not safe for concurrent use.
type Program struct {
	device *Device
	exec   *graph.Exec
	state  []*tensors.Tensor
	// updateCount is the number of leading state tensors that each call replaces.
	updateCount int
	// inputs holds the last call's input tensors for reuse.
	inputs []*tensors.Tensor
	// sink is the graph to which recycleOutputs donates buffers.
	sink *graph.Exec
	// isView is set if state belongs to another program.
	isView bool
}

// Compile returns a program for the graph that build defines. constants, such as a trained model's weights, may be nil.
func (d *Device) Compile(constants []Array, build func(constants, inputs []*graph.Node) []*graph.Node) (*Program, error) {
	return d.CompileStateful(constants, 0, build)
}

// CompileStateful returns a program that replaces the first updateCount arrays of its state on each call.
// build returns their next values, followed by the call's outputs.
func (d *Device) CompileStateful(state []Array, updateCount int, build func(state, inputs []*graph.Node) []*graph.Node) (*Program, error) {
	p, err := d.newProgram(len(state), build)
	if err != nil {
		return nil, err
	}
	p.updateCount = updateCount
	p.state, err = d.uploadArrays(state...)
	return p, err
}

// CompileView returns a program whose constants are the first stateCount arrays of p's state, without a copy. Each call sees
// their values at that time. The program must not be called after p is closed.
func (p *Program) CompileView(stateCount int, build func(state, inputs []*graph.Node) []*graph.Node) (*Program, error) {
	view, err := p.device.newProgram(stateCount, build)
	view.state = p.state[:stateCount]
	view.isView = true
	return view, err
}

// newProgram returns a program without state. The caller must set p.state to stateCount tensors.
func (d *Device) newProgram(stateCount int, build func(state, inputs []*graph.Node) []*graph.Node) (*Program, error) {
	exec, err := graph.NewExec(d.Backend, func(args []*graph.Node) []*graph.Node {
		return build(args[:stateCount:stateCount], args[stateCount:])
	})
	return &Program{device: d, exec: exec}, err
}

// Call runs the graph and copies its outputs to the host.
func (p *Program) Call(inputs ...Array) (outputs []Array, err error) {
	err = p.execute(inputs, func(results []*tensors.Tensor) error {
		outputs, err = downloadTensors(results)
		return err
	})
	return outputs, err
}

// CallAndView runs a graph with one output and passes that output to read, which avoids a copy on the CPU.
// The slice is valid only until read returns.
func (p *Program) CallAndView(read func(output []float32), inputs ...Array) error {
	return p.CallAndViewEach(func(_ int, output []float32) { read(output) }, inputs...)
}

// CallAndViewEach is CallAndView for a graph with several outputs. It calls read for each output in order.
func (p *Program) CallAndViewEach(read func(i int, output []float32), inputs ...Array) error {
	return p.execute(inputs, func(results []*tensors.Tensor) error {
		for i, result := range results {
			if err := tensors.ConstFlatData(result, func(output []float32) { read(i, output) }); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *Program) execute(inputs []Array, read func([]*tensors.Tensor) error) error {
	if p.state == nil {
		return errNoState
	}
	if err := p.loadInputs(inputs); err != nil {
		return err
	}
	args := make([]any, 0, len(p.state)+len(p.inputs))
	for i, t := range p.state {
		if i >= p.updateCount {
			args = append(args, t)
			continue
		}
		donatedBuffer, err := graph.DonateTensorBuffer(t, p.device.Backend, 0)
		if err != nil {
			return err
		}
		args = append(args, donatedBuffer)
	}
	for _, t := range p.inputs {
		args = append(args, t)
	}
	results, err := p.exec.Call(args...)
	if err != nil {
		p.freeState()
		return err
	}
	copy(p.state, results[:p.updateCount])
	defer p.recycleOutputs(results[p.updateCount:])
	return read(results[p.updateCount:])
}

// DownloadState copies the state to the host.
func (p *Program) DownloadState() ([]Array, error) {
	if p.state == nil {
		return nil, errNoState
	}
	return downloadTensors(p.state)
}

// Close frees the program's memory.
func (p *Program) Close() {
	p.freeState()
	Free(p.inputs)
	p.inputs = nil
	p.exec.Finalize()
	if p.sink != nil {
		p.sink.Finalize()
	}
}

func (p *Program) freeState() {
	if !p.isView {
		Free(p.state)
	}
	p.state = nil
}

// CompileRowMatmul returns a program that maps a [n, d] and b [k, d] to a·bᵀ [n, k].
func (d *Device) CompileRowMatmul() (*Program, error) {
	return d.Compile(nil, func(_, in []*graph.Node) []*graph.Node {
		return []*graph.Node{graph.DotGeneral(in[0], []int{1}, nil, in[1], []int{1}, nil)}
	})
}

// MapBlocks runs a graph on consecutive blocks of at most blockRows rows, and passes each block's outputs to collect.
func (d *Device) MapBlocks(ctx context.Context, rows matrix.Rows, blockRows int, weights []Array,
	build func(weights []*graph.Node, block *graph.Node) []*graph.Node, collect func([]Array),
) error {
	program, err := d.Compile(weights, func(weights, in []*graph.Node) []*graph.Node { return build(weights, in[0]) })
	if err != nil {
		return err
	}
	defer program.Close()
	return matrix.ForEachBlock(rows, blockRows, func(_ int, block matrix.Dense) error {
		out, err := program.Call(FromMatrix(block))
		if err != nil {
			return err
		}
		collect(out)
		return ctx.Err()
	})
}
