package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// sparseMatrix is a SciPy sparse matrix in an .npz, as scipy.sparse.save_npz or a call of numpy.savez wrote it.
type sparseMatrix struct {
	// components holds the arrays by their SciPy names, such as data, indices and indptr.
	components map[string]arrayMember
	// format is csr, csc or coo.
	format                string
	rowCount, columnCount int
}

// mergeSparseComponents replaces each set of members that forms a sparse matrix by one member that reads as a dense
// float64 array. The names of a set may share a prefix, as X_data and X_indices do.
func mergeSparseComponents(members []arrayMember) []arrayMember {
	byName := make(map[string]arrayMember, len(members))
	for _, member := range members {
		byName[member.name] = member
	}
	var matrices []arrayMember
	for _, member := range members {
		prefix, isData := strings.CutSuffix(member.name, "data")
		if !isData {
			continue
		}
		s := &sparseMatrix{components: map[string]arrayMember{}}
		for _, name := range []string{
			"data", "format", "shape", "indices", "indptr", "row", "col", "coords", "offsets", "_is_array", "fill_value",
		} {
			if component, found := byName[prefix+name]; found {
				s.components[name] = component
			}
		}
		if !s.isSparse() {
			continue
		}
		for name := range s.components {
			delete(byName, prefix+name)
		}
		matrices = append(matrices, s.toMember(cmp.Or(strings.TrimRight(prefix, "_.-/"), "sparse")))
	}
	isComponent := func(member arrayMember) bool { return byName[member.name].open == nil }
	return append(matrices, slices.DeleteFunc(members, isComponent)...)
}

func (s *sparseMatrix) hasComponents(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return s.components[name].open == nil })
}

func (s *sparseMatrix) isSparse() bool {
	hasIndices := s.hasComponents("row", "col") || s.hasComponents("coords") || s.hasComponents("offsets")
	return s.hasComponents("indices", "indptr") ||
		hasIndices && s.hasComponents("shape") && (s.hasComponents("format") || len(s.components["data"].dims) == 1)
}

// toMember returns the dense view of s. An error in its header is deferred until the member is used.
func (s *sparseMatrix) toMember(name string) arrayMember {
	member := arrayMember{name: name, descr: "'<f8'", isSparse: true}
	member.err = s.readHeader()
	if member.err == nil {
		member.dims = []int{s.rowCount, s.columnCount}
		member.sizeBytes = 8 * int64(s.rowCount) * int64(s.columnCount)
		member.open = func() (io.ReadCloser, error) { return io.NopCloser(&denseReader{matrix: s}), nil }
	}
	return member
}

// readHeader sets the shape and the format, and checks them against the limits without reading any entry.
func (s *sparseMatrix) readHeader() error {
	const advice = "save it with scipy.sparse.save_npz(path, a.tocsr())"
	if !s.hasComponents("shape") {
		return errors.New("the sparse matrix has no shape array; " + advice)
	}
	if !slices.Equal(s.components["shape"].dims, []int{2}) {
		return errors.New("the sparse array does not have 2 dimensions; reshape it to one row for each sample")
	}
	var shape []float64
	err := s.visitComponent("shape", func(size float64) error {
		shape = append(shape, size)
		return nil
	})
	if err != nil {
		return err
	}
	switch {
	case !(min(shape[0], shape[1]) >= 0):
		return wrapReadError(fmt.Errorf("the sparse matrix has the shape %v", shape))
	case shape[1] > MaxColumns:
		return newTooManyColumnsError(shape[1])
	case shape[0] > math.MaxInt32:
		return fmt.Errorf("the sparse matrix has %s rows, and the limit is %s", formatCount(shape[0]), formatCount(math.MaxInt32))
	}
	s.rowCount = int(shape[0])
	s.columnCount = int(shape[1])
	s.format, err = s.findFormat()
	switch {
	case err != nil:
		return err
	case s.format == "":
		return errors.New("the sparse matrix has no format array, and its other arrays do not determine the format; " + advice)
	case !slices.Contains([]string{"csr", "csc", "coo"}, s.format):
		return fmt.Errorf("sparse matrices in the format %s are not supported; %s", quoteTruncated(s.format), advice)
	}
	return nil
}

// findFormat reads the format array. Without one it returns the only format that the other arrays allow, or "".
func (s *sparseMatrix) findFormat() (string, error) {
	if s.hasComponents("format") {
		return readScalarText(s.components["format"])
	}
	pointerDims := s.components["indptr"].dims
	switch {
	case s.hasComponents("row", "col"):
		return "coo", nil
	case s.rowCount == s.columnCount:
		return "", nil
	case slices.Equal(pointerDims, []int{s.rowCount + 1}):
		return "csr", nil
	case slices.Equal(pointerDims, []int{s.columnCount + 1}):
		return "csc", nil
	}
	return "", nil
}

// readScalarText returns the value of a member that holds one string.
func readScalarText(member arrayMember) (string, error) {
	member.dims = []int{1}
	var reader labelReader
	if err := reader.readArray(member); err != nil {
		return "", member.wrapError(err)
	}
	return reader.labels[0], nil
}
