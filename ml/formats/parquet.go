package formats

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
)

// parquetTable is an open Parquet file. A list of numbers, such as an embedding, gives a column for each element.
type parquetTable struct {
	tableHeader
	file     *os.File
	rowCount int
	fields   []*parquetField
}

// recoverAsError stores a panic in *err. The Parquet library panics on some corrupt files. It must be deferred directly.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = wrapReadError(fmt.Errorf("%v", cause))
	}
}

// snappyCodec accepts the zero bytes that some writers store as the values of a version 2 page with only nulls, which
// are not a valid Snappy block. checkPages bounds the decoded length of all other pages.
type snappyCodec struct{ compress.Codec }

func (c snappyCodec) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}

func openParquet(path string, options Options, warnings *warningList) (*parquetTable, error) {
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	t := &parquetTable{file: file}
	if err := t.readFooter(options, warnings); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// readFooter sets the row count, the fields and the column names from the file's metadata.
func (t *parquetTable) readFooter(options Options, warnings *warningList) (err error) {
	defer recoverAsError(&err)
	info, err := t.file.Stat()
	if err != nil {
		return err
	}
	if err := checkFooter(t.file, info.Size()); err != nil {
		return err
	}
	file, err := parquet.OpenFile(t.file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.FileCompressionCodecs(snappyCodec{&parquet.Snappy}))
	if err != nil {
		return wrapReadError(err)
	}
	for _, group := range file.RowGroups() {
		t.rowCount += int(group.NumRows())
		if group.NumRows() < 0 || t.rowCount < 0 {
			return wrapReadError(parquet.ErrCorrupted)
		}
	}
	leafElements := slices.DeleteFunc(slices.Clone(file.Metadata().Schema[1:]), func(e format.SchemaElement) bool {
		return !e.Type.Valid
	})
	var names []string
	skipReasons := map[int]string{}
	pandasKinds := readPandasKinds(file, warnings)
	for _, leaf := range listLeafColumns(file.Root()) {
		field := &parquetField{
			valueConverter: newValueConverter(leaf, leafElements[leaf.Index()]),
			name:           strings.TrimSpace(strings.Join(leaf.Path(), ".")),
			leaf:           leaf, file: file, fileBytes: t.file, firstColumn: len(names), columnCount: 1,
		}
		t.fields = append(t.fields, field)
		if leaf.MaxRepetitionLevel() > 0 {
			if err := field.inspectList(t.rowCount); err != nil {
				return err
			}
		}
		field.pandasKind = pandasKinds[leaf.Path()[0]]
		if IsGeneratedIndexName(field.name) {
			field.pandasKind = pandasIndex
		}
		if field.pandasKind != "" {
			skipReasons[field.firstColumn] = field.pandasKind.formatReason(field.name, options)
		}
		names = append(names, field.listColumnNames()...)
		if len(names) > MaxColumns {
			return newTooManyColumnsError(float64(len(names)))
		}
	}
	t.tableHeader, err = newTableHeader(names, skipReasons, warnings)
	return err
}

func listLeafColumns(column *parquet.Column) (all []*parquet.Column) {
	for _, child := range column.Columns() {
		if child.Leaf() {
			all = append(all, child)
		} else {
			all = append(all, listLeafColumns(child)...)
		}
	}
	return all
}

func (t *parquetTable) Close() error {
	for _, field := range t.fields {
		field.close()
	}
	return t.file.Close()
}
