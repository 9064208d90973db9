package device

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

// rewritingBackend wraps a backend and replaces operations while a graph is built, including those that autodiff adds.
// GoMLX rejects a buffer whose Backend differs from the graph's, so buffers are wrapped when they are returned and
// unwrapped when they are passed in.
type rewritingBackend struct {
	compute.Backend
	rewrite func(compute.Function) compute.Function
}

// Each type wraps the object of the same name in the wrapped backend.
type (
	builder struct {
		compute.Builder
		owner *rewritingBackend
		main  compute.Function
	}
	function   struct{ compute.Function }
	executable struct {
		compute.Executable
		owner *rewritingBackend
	}
	buffer struct {
		compute.Buffer
		owner *rewritingBackend
	}
)

func (r *rewritingBackend) Builder(name string) compute.Builder {
	inner := r.Backend.Builder(name)
	return &builder{Builder: inner, owner: r, main: &function{r.rewrite(inner.Main())}}
}

func (r *rewritingBackend) BufferFromFlatData(device compute.DeviceNum, flat any, shape shapes.Shape) (compute.Buffer, error) {
	inner, err := r.Backend.BufferFromFlatData(device, flat, shape)
	return &buffer{inner, r}, err
}

func (r *rewritingBackend) NewSharedBuffer(device compute.DeviceNum, shape shapes.Shape) (compute.Buffer, any, error) {
	inner, flat, err := r.Backend.NewSharedBuffer(device, shape)
	return &buffer{inner, r}, flat, err
}

func (b *builder) Main() compute.Function { return b.main }

func (b *builder) Compile() (compute.Executable, error) {
	inner, err := b.Builder.Compile()
	return &executable{inner, b.owner}, err
}

func (e *executable) Execute(inputs []compute.Buffer, donate []bool, device compute.DeviceNum) ([]compute.Buffer, error) {
	inner := make([]compute.Buffer, len(inputs))
	for i, input := range inputs {
		inner[i] = input.(*buffer).Buffer
	}
	outputs, err := e.Executable.Execute(inner, donate, device)
	for i, output := range outputs {
		outputs[i] = &buffer{output, e.owner}
	}
	return outputs, err
}

func (b *buffer) Backend() compute.Backend { return b.owner }

func (f *function) ConstantFromBuffer(b compute.Buffer, donate bool) (compute.Value, error) {
	return f.Function.ConstantFromBuffer(b.(*buffer).Buffer, donate)
}

// errorChain records the first error of a sequence of operations.
type errorChain struct{ err error }

// check records err and returns v.
func (c *errorChain) check(v compute.Value, err error) compute.Value {
	if c.err == nil {
		c.err = err
	}
	return v
}
