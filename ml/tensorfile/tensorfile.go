// Package tensorfile reads and writes named arrays with a JSON description, in the safetensors format.
// The output is deterministic.
package tensorfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"unsafe"

	"github.com/gomlx/compute/support/xslices"
	"github.com/nlpodyssey/safetensors"
)

// descriptionKey is the entry of the file's metadata that holds the description.
const descriptionKey = "isosweep"

// Element lists the types that an array can hold.
type Element interface {
	float64 | float32 | int32 | uint8
}

func getDType[T Element]() safetensors.DType {
	switch any(T(0)).(type) {
	case float64:
		return safetensors.F64
	case float32:
		return safetensors.F32
	case int32:
		return safetensors.I32
	}
	return safetensors.U8
}

// Writer collects arrays. The zero value is ready to use.
type Writer struct {
	views map[string]safetensors.TensorView
	err   error
}

// viewBytes returns the memory of data without copying. That is the file's byte order on the little-endian processors
// that GoMLX supports.
func viewBytes[T Element](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(T(0))))
}

// Put adds an array, which must not change until Writer.Bytes is called. Bytes returns an error if len(data) does not match dims.
func Put[T Element](w *Writer, name string, data []T, dims ...int) {
	shape := xslices.Map(dims, func(d int) uint64 { return uint64(d) })
	view, err := safetensors.NewTensorView(getDType[T](), shape, viewBytes(data))
	if w.views == nil {
		w.views = map[string]safetensors.TensorView{}
	}
	w.views[name] = view
	w.err = errors.Join(w.err, err)
}

// Bytes returns the file, with description as JSON in its metadata.
func (w *Writer) Bytes(description any) ([]byte, error) {
	text, marshalErr := json.Marshal(description)
	if err := errors.Join(w.err, marshalErr); err != nil {
		return nil, err
	}
	return safetensors.Serialize(w.views, map[string]string{descriptionKey: string(text)})
}

// Reader gives access to a file's arrays. Check Err after reading them.
type Reader struct {
	file safetensors.SafeTensors
	err  error
}

// Open parses a file and decodes its description.
func Open(data []byte, description any) (*Reader, error) {
	_, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	if err := json.Unmarshal([]byte(header.Metadata()[descriptionKey]), description); err != nil {
		return nil, fmt.Errorf("the safetensors file has no isosweep description: %w", err)
	}
	file, err := safetensors.Deserialize(data)
	return &Reader{file: file}, err
}

// Get returns the named array and its dimensions, or records an error for Reader.Err. A uint8 array shares the file's memory.
func Get[T Element](r *Reader, name string) (data []T, dims []int) {
	view, ok := r.file.Tensor(name)
	if !ok || view.DType() != getDType[T]() {
		r.err = errors.Join(r.err, fmt.Errorf("the file has no %v tensor %q", getDType[T](), name))
		return nil, nil
	}
	for _, d := range view.Shape() {
		dims = append(dims, int(d))
	}
	if raw, isBytes := any(view.Data()).([]T); isBytes {
		return raw, dims
	}
	data = make([]T, view.DataLen()/view.DType().Size())
	copy(viewBytes(data), view.Data())
	return data, dims
}

// Has reports whether the file has an array with the name.
func (r *Reader) Has(name string) bool {
	_, ok := r.file.Tensor(name)
	return ok
}

// Extend returns a copy of file with the additional arrays that add writes.
func Extend(file []byte, add func(*Writer)) ([]byte, error) {
	var description json.RawMessage
	r, err := Open(file, &description)
	if err != nil {
		return nil, err
	}
	w := Writer{views: map[string]safetensors.TensorView{}}
	for _, name := range r.file.Names() {
		w.views[name], _ = r.file.Tensor(name)
	}
	add(&w)
	return w.Bytes(description)
}

// Err returns the errors of all failed reads so far.
func (r *Reader) Err() error { return r.err }
