package formats

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
)

// IDXArray is a row-major array of bytes in the IDX format, which MNIST uses.
type IDXArray struct {
	Dims []int
	Data []byte
}

// encodeIDXMagic returns the magic number of an array with rank dimensions. Type code 8 means unsigned bytes.
func encodeIDXMagic(rank int) []byte { return []byte{0, 0, 8, byte(rank)} }

// ParseIDX parses an uncompressed IDX file that must have rank dimensions. The result's Data is a subslice of file.
func ParseIDX(file []byte, rank int) (IDXArray, error) {
	headerBytes := 4 + 4*rank
	if len(file) >= 4 && !bytes.HasPrefix(file, encodeIDXMagic(rank)) {
		return IDXArray{}, fmt.Errorf("it starts with bytes % x, and an IDX file of bytes in %d dimensions starts with % x",
			file[:4], rank, encodeIDXMagic(rank))
	}
	if len(file) < headerBytes {
		return IDXArray{}, fmt.Errorf("it is truncated: %d bytes are less than an IDX header", len(file))
	}
	a := IDXArray{Data: file[headerBytes:]}
	size := big.NewInt(1) // The product of the dimensions may overflow 64 bits.
	for i := range rank {
		d := binary.BigEndian.Uint32(file[4+4*i:])
		a.Dims = append(a.Dims, int(d))
		size.Mul(size, big.NewInt(int64(d)))
	}
	order := big.NewInt(int64(len(a.Data))).Cmp(size)
	switch {
	case size.Sign() == 0:
		return IDXArray{}, fmt.Errorf("it is empty: its header gives the shape %v", a.Dims)
	case order < 0:
		return IDXArray{}, fmt.Errorf("it is truncated: its shape %v needs %v bytes of data, and it has %d",
			a.Dims, size, len(a.Data))
	case order > 0:
		return IDXArray{}, fmt.Errorf("it is too long: its shape %v needs %v bytes of data, and it has %d",
			a.Dims, size, len(a.Data))
	}
	return a, nil
}

// Bytes returns the array as an uncompressed IDX file.
func (a IDXArray) Bytes() []byte {
	file := encodeIDXMagic(len(a.Dims))
	for _, d := range a.Dims {
		file = binary.BigEndian.AppendUint32(file, uint32(d))
	}
	return append(file, a.Data...)
}
