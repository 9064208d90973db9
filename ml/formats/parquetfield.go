package formats

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// parquetField reads one leaf column of a Parquet file. A list of numbers maps to several columns of the table.
type parquetField struct {
	valueConverter
	name        string
	leaf        *parquet.Column
	file        *parquet.File
	fileBytes   io.ReaderAt // the file's bytes
	firstColumn int         // the index of its first column in the table
	columnCount int
	isList      bool // a list of numbers
	isNested    bool // any other list, or a map; these cannot be read
	// pandasKind is "" unless pandas' metadata marks the field as something other than measurements.
	pandasKind pandasKind

	nextRowGroup   int
	chunk          parquet.ColumnChunkValueReader // of the current row group, or nil
	buffer, unread []parquet.Value                // unread is the part of buffer that next has not consumed
	row            []parquet.Value
}

// inspectList sets the name and kind of a repeated field. For a list of numbers, columnCount becomes the length of the
// first list that is not null.
func (f *parquetField) inspectList(rowCount int) error {
	path := f.leaf.Path()
	f.name = strings.TrimSpace(strings.Join(path[:max(1, len(path)-2)], "."))
	f.isList = f.leaf.MaxRepetitionLevel() == 1 && f.toNumber != nil && (len(path) == 1 || path[len(path)-2] == "list")
	f.isNested = !f.isList
	if f.isNested {
		f.name = strings.TrimSpace(path[0])
		return nil
	}
	probe := *f
	defer probe.close()
	for range rowCount {
		row, err := probe.next()
		if err != nil {
			return err
		}
		f.columnCount = len(row)
		if f.columnCount > 1 || !row[0].IsNull() {
			break
		}
	}
	return nil
}

func (f *parquetField) listColumnNames() []string {
	if !f.isList {
		return []string{f.name}
	}
	names := make([]string, f.columnCount)
	for i := range names {
		names[i] = fmt.Sprintf("%s[%d]", f.name, i)
	}
	return names
}

// next returns the values of the next row, which are valid until the next call. A null list is one null.
func (f *parquetField) next() ([]parquet.Value, error) {
	f.row = f.row[:0]
	for {
		if len(f.unread) == 0 {
			err := f.refill()
			switch {
			case errors.Is(err, io.EOF) && len(f.row) > 0:
				return f.row, nil
			case errors.Is(err, io.EOF):
				return nil, wrapReadError(err)
			case err != nil:
				return nil, err
			}
		}
		if !f.isList {
			row := f.unread[:1]
			f.unread = f.unread[1:]
			return row, nil
		}
		if len(f.row) > 0 && f.unread[0].RepetitionLevel() == 0 {
			return f.row, nil
		}
		if len(f.row) == MaxColumns {
			return nil, fmt.Errorf("column %s has a list of more than the limit of %s numbers",
				quoteTruncated(f.name), formatCount(MaxColumns))
		}
		f.row = append(f.row, f.unread[0].Clone())
		f.unread = f.unread[1:]
	}
}

// refill reads at least one value into f.unread, moving on to later row groups as needed, or returns io.EOF.
func (f *parquetField) refill() error {
	f.buffer = resizeSlice(f.buffer, 64)
	for {
		if f.chunk == nil {
			if f.nextRowGroup == len(f.file.RowGroups()) {
				return io.EOF
			}
			group := f.file.RowGroups()[f.nextRowGroup]
			metadata := f.file.Metadata().RowGroups[f.nextRowGroup]
			f.nextRowGroup++
			if group.NumRows() == 0 {
				continue
			}
			codec := f.leaf.Compression().CompressionCodec()
			if err := checkPages(f.fileBytes, metadata.Columns[f.leaf.Index()].MetaData, codec); err != nil {
				return wrapReadError(err)
			}
			f.chunk = parquet.NewColumnChunkValueReader(group.ColumnChunks()[f.leaf.Index()])
		}
		n, err := f.chunk.ReadValues(f.buffer)
		f.unread = f.buffer[:n]
		if n > 0 {
			return nil
		}
		if !errors.Is(err, io.EOF) {
			return wrapReadError(err)
		}
		f.close()
	}
}

func (f *parquetField) close() {
	if f.chunk != nil {
		f.chunk.Close()
		f.chunk = nil
	}
}
