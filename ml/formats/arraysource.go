package formats

import (
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/ml/matrix"
)

// arrayRowSource reads each item of an array as a flat row of numbers.
type arrayRowSource struct {
	*itemReader
	options Options
	block   Block
}

// arrayFileSource wraps the source of one member. It adds the member's name to errors, and closes the file.
type arrayFileSource struct {
	rowSource
	file   *arrayFile
	member arrayMember
}

func (s arrayFileSource) next() (Block, error) {
	block, err := s.rowSource.next()
	if errors.Is(err, io.EOF) {
		return block, err
	}
	return block, s.member.wrapError(err)
}

func (s arrayFileSource) Close() error { return errors.Join(s.rowSource.Close(), s.file.Close()) }

func openArraySource(path string, format fileFormat, options Options, warnings *warningList) (rowSource, error) {
	file, err := openArrayFile(path, format)
	if err != nil {
		return nil, err
	}
	s := arrayFileSource{file: file}
	isMatrix := func(member arrayMember) bool { return len(member.dims) > 1 || member.isSparse }
	s.member, err = file.selectMember(options, isMatrix, warnings)
	if err == nil {
		s.rowSource, err = openMemberSource(s.member, options, warnings)
	}
	if err != nil {
		file.Close()
		return nil, s.member.wrapError(err)
	}
	return s, nil
}

func openMemberSource(member arrayMember, options Options, warnings *warningList) (rowSource, error) {
	elementType, err := member.validate(warnings)
	switch {
	case err != nil:
		return nil, err
	case elementType.isText():
		return nil, errors.New("the array holds text; save its numbers as a.astype(float), and its labels as another array")
	case len(member.dims) > 2 && options.Channels != "none":
		return openArrayImageSource(member, elementType, options, warnings)
	case multiplySizes(member.dims[1:]...) > MaxColumns:
		return nil, newTooManyColumnsError(multiplySizes(member.dims[1:]...))
	case len(member.dims) == 1:
		warnings.add("the array has one dimension, and is read as %s of one number", english.Plural(member.dims[0], "row", ""))
	}
	items, err := newItemReader(member, elementType)
	return &arrayRowSource{itemReader: items, options: options}, err
}

func (r *arrayRowSource) schema() Schema {
	return Schema{Kind: Array, Width: r.elementsPerItem, Rows: r.dims[0]}
}

func (r *arrayRowSource) next() (Block, error) {
	firstRow := r.nextItem
	raw, err := r.itemReader.next()
	if err != nil {
		return Block{}, err
	}
	r.block.Lines = fillRowNumbers(r.block.Lines, firstRow, r.nextItem-firstRow)
	if r.options.AllowFloat32 && r.dtype.fitsFloat32() {
		r.block.Float32s = decodeElements(r.block.Float32s, raw, r.dtype)
		return r.block, validateRows(r.block.Float32s, firstRow, r.elementsPerItem, r.options)
	}
	r.block.Values = decodeElements(r.block.Values, raw, r.dtype)
	return r.block, validateRows(r.block.Values, firstRow, r.elementsPerItem, r.options)
}

// validateRows applies validateValue to row-major values. firstRow is the index of their first row in the array.
func validateRows[T float32 | float64](values []T, firstRow, width int, options Options) error {
	if float32s, ok := any(values).([]float32); ok && (matrix.Dense{Cols: 1, Data: float32s}).Finite() {
		return nil
	}
	for i, value := range values {
		if isFiniteFloat32(float64(value)) {
			continue
		}
		if err := validateValue(float64(value), options); err != nil {
			return fmt.Errorf("row %d, column %d (counted from 1) is %v: %w", firstRow+i/width+1, i%width+1, value, err)
		}
	}
	return nil
}
