package device

import (
	"fmt"
	"os"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/matrix"
)

// getAddressSpaceBytes returns the size of the process's address space, which includes allocations outside Go's heap.
func getAddressSpaceBytes(t *testing.T) int {
	text, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var pages int
	_, err = fmt.Sscan(string(text), &pages)
	require.NoError(t, err)
	return pages * os.Getpagesize()
}

// With the backend's arenas enabled, each graph that has a constant would leak a memory mapping.
func TestProgramClose_ReleasesAddressSpace(t *testing.T) {
	d, err := Open("cpu", 1)
	require.NoError(t, err)
	defer d.Close()
	before := getAddressSpaceBytes(t)
	for i := range 30 {
		weights := matrix.New(64, 64)
		weights.Data[i] = 1
		program, err := d.Compile(nil, func(_, in []*graph.Node) []*graph.Node {
			constant := graph.Reshape(graph.Const(in[0].Graph(), weights.Data), 64, 64)
			return []*graph.Node{graph.DotGeneral(in[0], []int{1}, nil, constant, []int{0}, nil)}
		})
		require.NoError(t, err)
		_, err = program.Call(FromMatrix(matrix.New(1024, 64)))
		require.NoError(t, err)
		program.Close()
	}
	assert.LessOrEqual(t, getAddressSpaceBytes(t)-before, 1<<30, "growth of the address space in bytes")
}
