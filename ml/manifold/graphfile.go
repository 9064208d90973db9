package manifold

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/isosweep/isosweep/ml/sparse"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

var errCorrupt = errors.New("the manifold file is corrupt: the sizes or indices of its tensors are inconsistent")

// Marshal returns the graph as a safetensors file.
func (g *Graph) Marshal() ([]byte, error) {
	var w tensorfile.Writer
	g.writeTensors(&w)
	return w.Bytes(g)
}

// UnmarshalGraph parses a file written by Graph.Marshal.
func UnmarshalGraph(data []byte) (*Graph, error) {
	var g Graph
	r, err := tensorfile.Open(data, &g)
	if err != nil {
		return nil, err
	}
	if err := g.readTensors(r); err != nil {
		return nil, err
	}
	return &g, nil
}

func (g *Graph) writeTensors(w *tensorfile.Writer) {
	writeInts(w, "source", g.RowOfNode)
	writeInts(w, "node", g.NodeOfRow)
	writeInts(w, "starts", g.Directed.Starts)
	tensorfile.Put(w, "columns", g.Directed.Columns, len(g.Directed.Columns))
	writeFloats(w, "distances", g.Directed.Values)
}

func (g *Graph) readTensors(r *tensorfile.Reader) error {
	g.RowOfNode, g.NodeOfRow = readInts(r, "source"), readInts(r, "node")
	m := sparse.Matrix{Starts: readInts(r, "starts"), Values: readFloats(r, "distances")}
	m.Columns, _ = tensorfile.Get[int32](r, "columns")
	n := len(g.RowOfNode)
	areStartsValid := m.Len() == n && m.Starts[0] == 0 && slices.IsSorted(m.Starts) && m.Starts[n] == len(m.Columns)
	areEdgesValid := len(m.Values) == len(m.Columns) && areValidIndices(m.Columns, n)
	areNodesValid := areValidIndices(g.NodeOfRow, n) && areValidIndices(g.RowOfNode, len(g.NodeOfRow))
	if r.Err() != nil || !areStartsValid || !areEdgesValid || !areNodesValid {
		return cmp.Or(r.Err(), errCorrupt)
	}
	g.setEdges(m)
	return nil
}

// areValidIndices reports whether indices is non-empty and all of them are in [0, n).
func areValidIndices[T int | int32](indices []T, n int) bool {
	return len(indices) > 0 && slices.Min(indices) >= 0 && int(slices.Max(indices)) < n
}

func convertInts[To, From int | int32](values []From) []To {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = To(v)
	}
	return converted
}

func writeInts(w *tensorfile.Writer, name string, values []int) {
	tensorfile.Put(w, name, convertInts[int32](values), len(values))
}

func readInts(r *tensorfile.Reader, name string) []int {
	values, _ := tensorfile.Get[int32](r, name)
	return convertInts[int](values)
}

// writeFloats stores each value as its 8 bytes, since a distance between float32 rows may be beyond float32's range.
func writeFloats(w *tensorfile.Writer, name string, values []float64) {
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // It cannot fail for float64.
	tensorfile.Put(w, name, raw, len(values), 8)
}

func readFloats(r *tensorfile.Reader, name string) []float64 {
	raw, _ := tensorfile.Get[uint8](r, name)
	values := make([]float64, len(raw)/8)
	_, _ = binary.Decode(raw, binary.LittleEndian, values) // It cannot fail: raw has 8 bytes per value.
	return values
}
