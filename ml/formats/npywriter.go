package formats

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
)

// EncodeNPY returns data as a .npy file of shape dims, whose product must be len(data). Without dims the array has one dimension.
func EncodeNPY(data []float32, dims ...int) []byte {
	if len(dims) == 0 {
		dims = []int{len(data)}
	}
	return appendFloat32s(encodeNPYHeader(dims), data)
}

func appendFloat32s(dst []byte, values []float32) []byte {
	dst = slices.Grow(dst, 4*len(values))
	for _, value := range values {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(value))
	}
	return dst
}

// NPYWriter streams an array of float32 whose length is not known in advance.
type NPYWriter struct {
	output       io.WriteSeeker
	itemDims     []int
	pendingBytes []byte
	valueCount   int
	err          error
}

// NewNPYWriter returns a writer for an array whose items have the shape itemDims. w must be at offset 0.
func NewNPYWriter(w io.WriteSeeker, itemDims ...int) *NPYWriter {
	return &NPYWriter{output: w, itemDims: itemDims, pendingBytes: encodeNPYHeader(slices.Concat([]int{0}, itemDims))}
}

// Write adds the values of any number of items.
func (w *NPYWriter) Write(values []float32) error {
	w.valueCount += len(values)
	w.pendingBytes = appendFloat32s(w.pendingBytes, values)
	if len(w.pendingBytes) >= writeBufferBytes {
		w.flush()
	}
	return w.err
}

func (w *NPYWriter) flush() {
	if w.err == nil {
		_, w.err = w.output.Write(w.pendingBytes)
	}
	w.pendingBytes = w.pendingBytes[:0]
}

// Close completes the array by writing its length into the header. It does not close the underlying writer.
func (w *NPYWriter) Close() error {
	w.flush()
	if w.err != nil {
		return w.err
	}
	size := int(multiplySizes(w.itemDims...))
	if size <= 0 || w.valueCount%size != 0 {
		return fmt.Errorf("%d values are not a multiple of the item shape %s", w.valueCount, formatDims(w.itemDims))
	}
	if _, err := w.output.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := w.output.Write(encodeNPYHeader(slices.Concat([]int{w.valueCount / size}, w.itemDims))); err != nil {
		return err
	}
	_, err := w.output.Seek(0, io.SeekEnd)
	return err
}
