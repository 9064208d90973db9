package device

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
)

// gpuTolerance is the largest difference from the CPU, relative to the largest value of an output. It is far above
// the rounding of float32, so that only a wrong kernel exceeds it.
const gpuTolerance = 1e-3

// deviceCheck is a graph of the inputs x [rows, width] and w [width, width].
type deviceCheck struct {
	name  string
	build func(x, w *graph.Node) []*graph.Node
}

func listDeviceChecks() []deviceCheck {
	return []deviceCheck{
		{"a matrix product", func(x, w *graph.Node) []*graph.Node { return []*graph.Node{graph.MatMul(x, w)} }},
		{"an element-wise kernel", func(x, _ *graph.Node) []*graph.Node { return []*graph.Node{graph.Mul(x, graph.Sigmoid(x))} }},
		{"a training step", func(x, w *graph.Node) []*graph.Node {
			reconstruction := graph.MatMul(graph.Tanh(graph.MatMul(x, w)), graph.Transpose(w, 0, 1))
			loss := graph.ReduceAllMean(graph.Square(graph.Sub(reconstruction, x)))
			gradient := autodiff.Gradient(loss, w)[0]
			const learningRate = 0.1
			return []*graph.Node{loss, gradient, graph.Sub(w, graph.MulScalar(gradient, learningRate))}
		}},
	}
}

// verifyAgainstCPU returns an error unless every deviceCheck agrees with the CPU and repeats bit for bit.
func (d *Device) verifyAgainstCPU() error {
	cpu, err := Open("cpu", 1)
	if err != nil {
		return err
	}
	defer cpu.Close()
	for _, check := range listDeviceChecks() {
		if err := check.compare(d, cpu); err != nil {
			return fmt.Errorf("%s: %w", check.name, err)
		}
	}
	return nil
}

func (c deviceCheck) compare(d, cpu *Device) error {
	expected, err := c.run(cpu, 1)
	if err != nil {
		return err
	}
	const callCount = 3 // After the first calls, the backend replays a recorded CUDA graph.
	actual, err := c.run(d, callCount)
	if err != nil {
		return err
	}
	return compareCalls(actual, expected[0])
}

// compareCalls returns an error unless the outputs of all calls are identical, and within gpuTolerance of expected.
func compareCalls(actual [][]Array, expected []Array) error {
	for i, reference := range expected {
		var maxDifference, maxMagnitude float64
		for j, value := range reference.Data {
			maxDifference = max(maxDifference, math.Abs(float64(actual[0][i].Data[j]-value)))
			maxMagnitude = max(maxMagnitude, math.Abs(float64(value)))
		}
		if !(maxDifference <= gpuTolerance*maxMagnitude) {
			return fmt.Errorf("it differs from the CPU's result by %.2g, in values of up to %.2g", maxDifference, maxMagnitude)
		}
		if slices.ContainsFunc(actual, func(outputs []Array) bool { return !slices.Equal(outputs[i].Data, actual[0][i].Data) }) {
			return errors.New("its result changes from call to call")
		}
	}
	return nil
}

// run returns the outputs of each of callCount calls on the same inputs.
func (c deviceCheck) run(d *Device, callCount int) (calls [][]Array, err error) {
	defer func() {
		if cause := recover(); cause != nil { // GoMLX reports some errors by panic.
			err = fmt.Errorf("%v", cause)
		}
	}()
	const rowCount, width = 256, 96
	x, w := makeTestMatrix(rowCount, width, 1), makeTestMatrix(width, width, 0.1)
	program, err := d.Compile(nil, func(_, in []*graph.Node) []*graph.Node { return c.build(in[0], in[1]) })
	if err != nil {
		return nil, err
	}
	defer program.Close()
	for range callCount {
		outputs, err := program.Call(x, w)
		if err != nil {
			return nil, err
		}
		calls = append(calls, outputs)
	}
	return calls, nil
}

// makeTestMatrix returns a matrix of irregular values within ±amplitude.
func makeTestMatrix(rowCount, columnCount int, amplitude float64) Array {
	a := Array{Dims: []int{rowCount, columnCount}, Data: make([]float32, rowCount*columnCount)}
	for i := range a.Data {
		a.Data[i] = float32(amplitude * math.Sin(float64(i*i)))
	}
	return a
}
