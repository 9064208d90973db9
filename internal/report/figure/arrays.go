package figure

import (
	"encoding/binary"
	"encoding/json"
)

// Floats is encoded in JSON as the base64 string of its little-endian bytes, which a Float32Array reads. That is half
// the size of decimal numbers, and preserves NaN.
type Floats []float32

// Ints is encoded in JSON like Floats, for an Int32Array.
type Ints []int32

// MarshalJSON implements json.Marshaler.
func (f Floats) MarshalJSON() ([]byte, error) { return marshalPacked([]float32(f)) }

// MarshalJSON implements json.Marshaler.
func (n Ints) MarshalJSON() ([]byte, error) { return marshalPacked([]int32(n)) }

func marshalPacked[T float32 | int32](values []T) ([]byte, error) {
	data, _ := binary.Append([]byte{}, binary.LittleEndian, values) // It fails only for a type without a fixed size.
	return json.Marshal(data)
}
