package device

import (
	"fmt"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// CompileShared returns a program and slices that alias its state, through which the host may modify the state between
// calls. The device must have shared buffers, which are memory that the host can read and write. The CPU has them.
func (d *Device) CompileShared(state []Array, build func(state, inputs []*graph.Node) []*graph.Node) (*Program, [][]float32, error) {
	p, err := d.newProgram(len(state), build)
	if err != nil {
		return nil, nil, err
	}
	p.state = make([]*tensors.Tensor, len(state))
	shared := make([][]float32, len(state))
	for i, a := range state {
		shared[i], err = d.copyToShared(a, &p.state[i])
		if err != nil {
			return nil, nil, err
		}
	}
	return p, shared, nil
}

// copyToShared copies a into the shared tensor *t and returns its memory. It first allocates *t if that is nil or has
// another shape.
func (d *Device) copyToShared(a Array, t **tensors.Tensor) (memory []float32, err error) {
	if *t == nil || !slices.Equal((*t).Shape().Dimensions, a.Dims) {
		*t, err = tensors.FromShapeForBackend(d.Backend, 0, shapes.Make(dtypes.Float32, a.Dims...))
		if err != nil {
			return nil, err
		}
	}
	if size := (*t).Size(); size != len(a.Data) {
		return nil, fmt.Errorf("an array of shape %v has %d elements, expected %d", a.Dims, len(a.Data), size)
	}
	err = tensors.MutableFlatData(*t, func(data []float32) { memory = data })
	copy(memory, a.Data)
	return memory, err
}

// loadInputs copies inputs to p.inputs. With shared buffers it reuses the previous call's tensors.
func (p *Program) loadInputs(inputs []Array) (err error) {
	if !p.device.HasSharedBuffers() {
		Free(p.inputs)
		p.inputs, err = p.device.uploadArrays(inputs...)
		return err
	}
	if len(p.inputs) != len(inputs) {
		p.inputs = make([]*tensors.Tensor, len(inputs))
	}
	for i, a := range inputs {
		if _, err := p.device.copyToShared(a, &p.inputs[i]); err != nil {
			return err
		}
	}
	return nil
}

// recycleOutputs frees a call's outputs. The CPU backend reuses only donated buffers, so they are donated to a no-op graph.
// Otherwise every call would allocate new memory, which costs zeroing, cache misses and garbage collection.
func (p *Program) recycleOutputs(outputs []*tensors.Tensor) {
	defer Free(outputs)
	if !p.device.HasSharedBuffers() {
		return
	}
	var donated []any
	for _, t := range outputs {
		if donatedBuffer, err := graph.DonateTensorBuffer(t, p.device.Backend, 0); err == nil {
			donated = append(donated, donatedBuffer)
		}
	}
	if p.sink == nil {
		p.sink = graph.MustNewExec(p.device.Backend, func(in []*graph.Node) *graph.Node {
			return graph.ScalarZero(in[0].Graph(), dtypes.Float32)
		})
	}
	_, _ = p.sink.Call(donated...) // If this fails, the garbage collector frees the buffers.
}
