package formats

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"codeberg.org/sbinet/npyio/npy"
)

// npyHeader describes an array in NumPy's format.
type npyHeader struct {
	descr          string // the element type, as parseDtype takes it
	dims           []int
	isFortranOrder bool  // true if the elements are in column-major order
	dataOffset     int64 // of the first element, in bytes
}

// readNPYHeader reads a header of version 1, 2 or 3. It bounds the length, and rewrites the header in the version and
// with the trailing comma that npyio can parse.
func readNPYHeader(r io.Reader) (header npyHeader, err error) {
	const maxHeaderBytes = 1 << 20
	errNotNPY := errors.New("this is not an array in NumPy's format, or its header is corrupt; save it with numpy.save")
	start := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(r, start); err != nil || !bytes.HasPrefix(start, []byte(npyMagic)) {
		return header, errNotNPY
	}
	length := make([]byte, 4)
	version := start[len(npyMagic)]
	switch version {
	case 1:
		length = length[:2]
	case 2, 3:
	default:
		return header, fmt.Errorf("version %d of NumPy's format is not supported; save the array with numpy.save", version)
	}
	if _, err := io.ReadFull(r, length); err != nil || decodeUnsigned(length) > maxHeaderBytes {
		return header, errNotNPY
	}
	dict := make([]byte, decodeUnsigned(length))
	if _, err := io.ReadFull(r, dict); err != nil {
		return header, wrapReadError(err)
	}
	header.dataOffset = int64(len(start) + len(length) + len(dict))
	dict = append(bytes.TrimRight(dict, ", }\n\x00"), ", }\n"...)
	defer func() {
		if recover() != nil { // npyio slices the header without bounds checks.
			err = errNotNPY
		}
	}()
	normalized := binary.LittleEndian.AppendUint32([]byte(npyMagic+"\x02\x00"), uint32(len(dict)))
	reader, err := npy.NewReader(bytes.NewReader(append(normalized, dict...)))
	if err != nil {
		return header, errNotNPY
	}
	descr := reader.Header.Descr
	if len(descr.Shape) > 32 || slices.ContainsFunc(descr.Shape, func(n int) bool { return n < 0 }) {
		return header, errNotNPY
	}
	header.descr = descr.Type
	header.dims = descr.Shape
	header.isFortranOrder = descr.Fortran && len(descr.Shape) > 1
	return header, nil
}

// encodeNPYHeader returns the header of a float32 array. Its length does not depend on dims[0], so that NPYWriter.Close
// can overwrite it in place.
func encodeNPYHeader(dims []int) []byte {
	shape := fmt.Sprintf("%20d,", dims[0])
	for _, n := range dims[1:] {
		shape += fmt.Sprintf(" %d,", n)
	}
	const prefixBytes, alignment = len(npyMagic) + 4, 64
	dict := fmt.Appendf(nil, "{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", shape)
	for (prefixBytes+len(dict)+1)%alignment != 0 {
		dict = append(dict, ' ')
	}
	dict = append(dict, '\n')
	return append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(dict))), dict...)
}
