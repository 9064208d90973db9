package device

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newVector(values ...float32) Array { return Array{Dims: []int{len(values)}, Data: values} }

func compileProgram(t *testing.T, state []Array, updateCount int, build func(state, in []*graph.Node) []*graph.Node) *Program {
	d, _ := openCPU(t)
	program, err := d.CompileStateful(state, updateCount, build)
	require.NoError(t, err)
	t.Cleanup(program.Close)
	return program
}

func addToState(state, in []*graph.Node) []*graph.Node {
	return []*graph.Node{graph.Add(state[0], in[0])}
}

// The outputs alias the state, the input, a constant and each other, and recycleOutputs must corrupt none of these buffers.
func TestCall_RecyclingPreservesAliasedOutputs(t *testing.T) {
	program := compileProgram(t, []Array{newVector(1, 2)}, 0, func(state, in []*graph.Node) []*graph.Node {
		sum := graph.Add(state[0], in[0])
		return []*graph.Node{state[0], graph.StopGradient(in[0]), graph.Const(sum.Graph(), []float32{7, 8}), sum, sum, graph.Reshape(sum, 2, 1)}
	})
	var calls [4][]Array
	for i := range calls {
		var err error
		calls[i], err = program.Call(newVector(float32(i), 0))
		require.NoError(t, err)
	}
	for i, outputs := range calls {
		x := float32(i)
		for j, expected := range [][]float32{{1, 2}, {x, 0}, {7, 8}, {1 + x, 2}, {1 + x, 2}, {1 + x, 2}} {
			assert.Equal(t, expected, outputs[j].Data, "call %d, output %d", i, j)
		}
	}
}

func TestCall_KeepsStateAfterInputSizeMismatch(t *testing.T) {
	program := compileProgram(t, []Array{newVector(1, 2)}, 1, addToState)
	truncated := Array{Dims: []int{2}, Data: []float32{1}}
	_, err := program.Call(truncated)
	require.Error(t, err)
	_, err = program.Call(newVector(3, 4))
	require.NoError(t, err)
	state, err := program.DownloadState()
	require.NoError(t, err)
	assert.Equal(t, []float32{1 + 3, 2 + 4}, state[0].Data)

	_, err = program.Call(truncated, truncated) // This leaves a nil input tensor, which Close must tolerate.
	assert.Error(t, err)
}

func TestCall_FreesStateAfterExecutionError(t *testing.T) {
	program := compileProgram(t, []Array{newVector(1, 2), newVector(3)}, 1, addToState)
	stateTensors := slices.Clone(program.state)
	_, err := program.Call(newVector(1, 2, 3))
	require.Error(t, err, "the input is longer than the state")
	_, err = program.DownloadState()
	require.ErrorIs(t, err, errNoState)
	for i, tensor := range stateTensors {
		assert.False(t, tensor.Ok(), "array %d of the state still holds its memory", i)
	}
}

func TestCall_AcceptsEmptyBatch(t *testing.T) {
	d, _ := openCPU(t)
	program, err := d.CompileRowMatmul()
	require.NoError(t, err)
	defer program.Close()
	actual, err := program.Call(Array{Dims: []int{0, 2}}, Array{Dims: []int{1, 2}, Data: []float32{1, 2}})
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1}, actual[0].Dims)
}
