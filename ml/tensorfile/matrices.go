package tensorfile

import (
	"errors"
	"fmt"

	"github.com/isosweep/isosweep/ml/matrix"
)

// GetMatrix returns the named two-dimensional float32 array. It records an error for Reader.Err if there is none.
func GetMatrix(r *Reader, name string) matrix.Dense {
	data, dims := Get[float32](r, name)
	if len(dims) != 2 || dims[1] == 0 {
		r.err = errors.Join(r.err, fmt.Errorf("tensor %q has shape %v, expected a matrix with at least one column", name, dims))
		return matrix.Dense{}
	}
	return matrix.Dense{Cols: dims[1], Data: data}
}

// PutRows adds a matrix.Pixels as bytes, and a matrix.Dense as float32.
func PutRows(w *Writer, name string, rows matrix.Rows) {
	if pixels, ok := rows.(matrix.Pixels); ok {
		Put(w, name, pixels.Data, rows.Len(), rows.Width())
	} else {
		Put(w, name, rows.(matrix.Dense).Data, rows.Len(), rows.Width())
	}
}

// GetRows returns the rows that PutRows added. A matrix.Pixels shares the file's memory.
func GetRows(r *Reader, name string) matrix.Rows {
	if view, ok := r.file.Tensor(name); ok && view.DType() == getDType[uint8]() && len(view.Shape()) == 2 && view.Shape()[1] > 0 {
		return matrix.Pixels{Cols: int(view.Shape()[1]), Data: view.Data()}
	}
	return GetMatrix(r, name)
}

// MarshalMatrices returns a file that contains only the given matrices.
func MarshalMatrices(matrices map[string]matrix.Dense) ([]byte, error) {
	var w Writer
	for name, m := range matrices {
		PutRows(&w, name, m)
	}
	return w.Bytes(struct{}{})
}

// ReadMatrix returns one matrix of a file.
func ReadMatrix(file []byte, name string) (matrix.Dense, error) {
	r, err := Open(file, &struct{}{})
	if err != nil {
		return matrix.Dense{}, err
	}
	m := GetMatrix(r, name)
	return m, r.Err()
}
