package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/x448/float16"
)

// dtype is the NumPy type of an array's elements.
type dtype struct {
	kind      byte // b (bool), i (int), u (unsigned), f (float), S (bytes) or U (UTF-32 text)
	size      int  // in bytes
	bigEndian bool
}

// parseDtype parses the descr value of a .npy header, such as '<f4', quotes included. With an error for an unsupported
// kind, the result still has that kind.
func parseDtype(descr string) (dtype, error) {
	code := strings.TrimLeft(descr, `'<>|=`)
	if strings.HasPrefix(descr, "[") {
		return dtype{}, errors.New("the array has named fields; " +
			"save it as a table with pandas.DataFrame(a).to_parquet, " +
			"or join the fields with numpy.lib.recfunctions.structured_to_unstructured")
	}
	code = strings.TrimSuffix(code, "'") + " " // The space keeps code[0] valid for an empty descr.
	size, _ := strconv.Atoi(strings.TrimSpace(code[1:]))
	elementType := dtype{code[0], size, strings.HasPrefix(descr, "'>")}
	switch {
	case elementType.isNumeric():
		return elementType, nil
	case elementType.isText() && size > 0 && size <= MaxLineBytes:
		if elementType.kind == 'U' {
			elementType.size *= 4
		}
		return elementType, nil
	case elementType.kind == 'O':
		return elementType, errors.New("the array holds pickled Python objects, which are never loaded; " +
			"save it again as a.astype(str) for text or a.astype(float) for numbers, " +
			"or a sparse matrix with scipy.sparse.save_npz")
	case elementType.kind == 'c':
		return elementType, errors.New("the array holds complex numbers; save abs(a), or a.real and a.imag side by side")
	}
	return elementType, fmt.Errorf("arrays of type %s are not supported; save it again as a.astype(float)",
		quoteTruncated(strings.Trim(descr, "'")))
}

// isNumeric reports whether t is a supported boolean, integer or floating-point type.
func (t dtype) isNumeric() bool {
	switch t.kind {
	case 'b':
		return t.size == 1
	case 'i', 'u':
		return slices.Contains([]int{1, 2, 4, 8}, t.size)
	case 'f':
		return slices.Contains([]int{2, 4, 8}, t.size)
	}
	return false
}

func (t dtype) isText() bool { return t.kind == 'S' || t.kind == 'U' }

// fitsFloat32 reports whether float32 holds every value of the type.
func (t dtype) fitsFloat32() bool { return t.size <= 2 || t.kind == 'f' && t.size == 4 }

// toLittleEndian reverses, in place, the bytes of each number or UTF-32 code unit in raw if t is big-endian.
func (t dtype) toLittleEndian(raw []byte) {
	unit := t.size
	if t.kind == 'U' {
		unit = 4
	}
	if t.bigEndian && t.kind != 'S' {
		for word := range slices.Chunk(raw, unit) {
			slices.Reverse(word)
		}
	}
}

// decodeElements converts the little-endian numbers in raw to T. It reuses the memory of dst.
func decodeElements[T float32 | float64](dst []T, raw []byte, elementType dtype) []T {
	dst = resizeSlice(dst, len(raw)/elementType.size)
	le := binary.LittleEndian
	switch {
	case elementType.kind == 'f' && elementType.size == int(unsafe.Sizeof(T(0))):
		// The bytes need no conversion, because all supported processors are little-endian.
		copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(dst))), len(dst)*elementType.size), raw)
	case elementType.kind == 'f' && elementType.size == 4:
		for i := range dst {
			dst[i] = T(math.Float32frombits(le.Uint32(raw[4*i : 4*i+4])))
		}
	case elementType.kind == 'f' && elementType.size == 8:
		for i := range dst {
			dst[i] = T(math.Float64frombits(le.Uint64(raw[8*i : 8*i+8])))
		}
	case elementType.kind == 'f':
		for i := range dst {
			dst[i] = T(float16.Frombits(le.Uint16(raw[2*i:])).Float32())
		}
	case elementType.kind == 'i':
		for i := range dst {
			dst[i] = T(decodeSigned(raw[elementType.size*i:][:elementType.size]))
		}
	case elementType.size == 1:
		for i := range dst {
			dst[i] = T(raw[i])
		}
	default:
		for i := range dst {
			dst[i] = T(decodeUnsigned(raw[elementType.size*i:][:elementType.size]))
		}
	}
	return dst
}

// decodeUnsigned returns the little-endian unsigned integer in element, which has at most 8 bytes.
func decodeUnsigned(element []byte) (value uint64) {
	for i, b := range element {
		value |= uint64(b) << (8 * i)
	}
	return value
}

// decodeSigned returns the little-endian two's complement integer in element, which has at most 8 bytes.
func decodeSigned(element []byte) int64 {
	shift := 64 - 8*len(element)
	return int64(decodeUnsigned(element)<<shift) >> shift
}

// formatElement returns the text of one little-endian element, for use as a label.
func (t dtype) formatElement(element []byte) string {
	switch t.kind {
	case 'S':
		return strings.TrimRight(string(element), "\x00")
	case 'U':
		var runes []rune
		for word := range slices.Chunk(element, 4) {
			runes = append(runes, rune(decodeUnsigned(word)))
		}
		return strings.TrimRight(string(runes), "\x00")
	case 'f':
		return formatNumber(decodeElements[float64](nil, element, t)[0], max(32, 8*t.size))
	case 'i':
		return strconv.FormatInt(decodeSigned(element), 10)
	}
	return strconv.FormatUint(decodeUnsigned(element), 10)
}
