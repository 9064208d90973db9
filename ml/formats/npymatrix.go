package formats

import (
	"errors"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
)

// ErrShape means that an array does not have the expected shape.
var ErrShape = errors.New("the array has the wrong shape")

// ReadNPYMatrix reads the .npy file at path, which must hold numbers of the shape [rowCount, columnCount], in any type and
// order. A single column may also have the shape [rowCount]. Values that are not finite are kept.
func ReadNPYMatrix(path string, rowCount, columnCount int) (matrix.Dense, error) {
	file, err := openArrayFile(path, npyFormat)
	if err != nil {
		return matrix.Dense{}, err
	}
	defer file.Close()
	member := file.members[0]
	expectedDims := []int{rowCount, columnCount}
	if !slices.Equal(member.dims, expectedDims) && (columnCount != 1 || !slices.Equal(member.dims, expectedDims[:1])) {
		return matrix.Dense{}, fmt.Errorf("%w, %s; it must have %s", ErrShape, formatDims(member.dims), formatDims(expectedDims))
	}
	elementType, err := member.validate(&warningList{})
	if err != nil {
		return matrix.Dense{}, err
	}
	if !elementType.isNumeric() {
		return matrix.Dense{}, errors.New("the array holds text; it must hold numbers")
	}
	result := matrix.Dense{Cols: columnCount, Data: make([]float32, 0, rowCount*columnCount)}
	var values []float32
	err = forEachItemBlock(member, elementType, func(raw []byte, _ int) error {
		values = decodeElements(values, raw, elementType)
		result.Data = append(result.Data, values...)
		return nil
	})
	return result, err
}
