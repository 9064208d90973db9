package formats

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseIDX_RejectsInvalidFiles(t *testing.T) {
	valid := IDXArray{Dims: []int{2, 1, 3}, Data: []byte{1, 2, 3, 4, 5, 6}}.Bytes()
	require.Equal(t, "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x03\x01\x02\x03\x04\x05\x06", string(valid))
	for expected, file := range map[string][]byte{
		"0 bytes are less":        nil,
		"needs 6 bytes of data":   valid[:len(valid)-1],
		"too long":                append(bytes.Clone(valid), 0),
		"starts with bytes 3c 68": []byte("<html>"),
		"00 00 08 01":             IDXArray{Dims: []int{1}, Data: []byte{0}}.Bytes(),
		"empty":                   IDXArray{Dims: []int{0, 28, 28}}.Bytes(),
		"truncated":               IDXArray{Dims: []int{1 << 31, 1 << 31, 4}}.Bytes(), // The size is 0 modulo 2⁶⁴.
	} {
		_, err := ParseIDX(file, 3)
		assert.ErrorContains(t, err, expected)
	}
}

func FuzzParseIDX(f *testing.F) {
	f.Add(IDXArray{Dims: []int{2, 1, 2}, Data: []byte{1, 2, 3, 4}}.Bytes())
	f.Fuzz(func(t *testing.T, file []byte) {
		array, err := ParseIDX(file, 3)
		if err != nil {
			return
		}
		assert.Equal(t, file, array.Bytes())
		assert.Len(t, array.Data, array.Dims[0]*array.Dims[1]*array.Dims[2])
	})
}
