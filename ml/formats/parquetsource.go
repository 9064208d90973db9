package formats

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
)

// parquetSource reads a Parquet table, a block of each field at a time.
type parquetSource struct {
	*parquetTable
	options       Options
	warnings      *warningList
	layout        columnLayout
	rowSchema     Schema
	usedFields    []*usedField
	outputIndices []int // for each column, its index in a row of Block.Values, or -1
	nextRow       int
	block         Block
}

// usedField is a field that the layout needs. Fields are read in parallel, so each has its own values and warnings.
type usedField struct {
	*parquetField
	values   []float64 // row-major
	warnings warningList
}

func openParquetSource(path string, options Options, warnings *warningList) (rowSource, error) {
	table, err := openParquet(path, options, warnings)
	if err != nil {
		return nil, err
	}
	r := &parquetSource{parquetTable: table, options: options, warnings: warnings}
	if err := r.selectFields(); err != nil {
		table.Close()
		return nil, err
	}
	return r, nil
}

// selectFields resolves the column layout, and lists the fields that it needs in r.usedFields.
func (r *parquetSource) selectFields() (err error) {
	options := r.options
	options.Ignore = r.expandListNames(options.Ignore)
	options.Columns = r.expandListNames(options.Columns)
	r.layout, err = r.tableHeader.resolveLayout(options, r.warnings)
	if err != nil {
		return err
	}
	r.rowSchema = r.layout.buildSchema()
	r.rowSchema.Rows = r.rowCount
	r.outputIndices = slices.Repeat([]int{-1}, len(r.names))
	for outputIndex, j := range r.layout.numericColumns {
		r.outputIndices[j] = outputIndex
	}
	for _, field := range r.fields {
		hasNumericColumn := slices.Max(r.outputIndices[field.firstColumn:][:field.columnCount]) >= 0
		isInField := func(j int) bool { return field.firstColumn <= j && j < field.firstColumn+field.columnCount }
		if !hasNumericColumn && !slices.ContainsFunc(r.layout.textColumns[:], isInField) {
			continue
		}
		if field.isNested {
			name := r.names[field.firstColumn]
			return fmt.Errorf("column %s holds maps, or lists that are not of numbers; set %s",
				quoteTruncated(name), options.FormatSetting("ignore", name))
		}
		r.usedFields = append(r.usedFields, &usedField{parquetField: field})
	}
	return nil
}

// expandListNames replaces the name of a list by the names of its columns.
func (t *parquetTable) expandListNames(names []string) (all []string) {
	lists := map[string]*parquetField{}
	for _, field := range t.fields {
		if field.isList {
			lists[foldName(field.name)] = field
		}
	}
	for _, name := range names {
		if field := lists[foldName(name)]; field != nil {
			all = append(all, t.names[field.firstColumn:][:field.columnCount]...)
		} else {
			all = append(all, name)
		}
	}
	return all
}

func (r *parquetSource) schema() Schema { return r.rowSchema }

func (r *parquetSource) getLayout() columnLayout { return r.layout }

func (r *parquetSource) next() (Block, error) {
	const maxBlockRows = 16 << 10
	width := len(r.layout.numericColumns)
	count := min(r.rowCount-r.nextRow, maxBlockRows, max(1, 4*blockBytes/(8*width)))
	if count == 0 {
		return Block{}, io.EOF
	}
	r.block.Lines = fillRowNumbers(r.block.Lines, r.nextRow, count)
	r.block.Values = resizeSlice(r.block.Values, count*width)
	r.nextRow += count
	r.layout.resizeTextColumns(&r.block)
	if err := runInParallel(len(r.usedFields), func(i int) error { return r.readField(r.usedFields[i]) }); err != nil {
		return Block{}, err
	}
	for _, field := range r.usedFields {
		r.warnings.moveFrom(&field.warnings)
		for k, outputIndex := range r.outputIndices[field.firstColumn:][:field.columnCount] {
			if outputIndex < 0 {
				continue
			}
			for i := range count {
				r.block.Values[i*width+outputIndex] = field.values[i*field.columnCount+k]
			}
		}
	}
	return r.block, nil
}

// readField reads one field for the rows of r.block. Numbers go to field.values, and text goes directly to the block.
func (r *parquetSource) readField(field *usedField) (err error) {
	defer recoverAsError(&err)
	field.values = resizeSlice(field.values, r.block.Len()*field.columnCount)
	for i, number := range r.block.Lines {
		row, err := field.next()
		if err != nil {
			return err
		}
		if len(row) != field.columnCount && (len(row) > 1 || !row[0].IsNull()) {
			return fmt.Errorf("%s: the list has %s, and the first has %d; give all one length, or set %s",
				cellPosition{"row", number, field.name}, english.Plural(len(row), "number", ""), field.columnCount,
				r.options.FormatSetting("ignore", field.name))
		}
		for k := range field.columnCount {
			j := field.firstColumn + k
			v := row[min(k, len(row)-1)] // A null list is one null, which applies to all its columns.
			if r.outputIndices[j] < 0 {
				position := cellPosition{"row", number, r.names[j]}
				err := r.layout.setTextCell(&r.block, i, j, field.readText(v), position, r.options, &field.warnings)
				if err != nil {
					return err
				}
				continue
			}
			value, kind := field.readNumber(v)
			field.values[i*field.columnCount+k] = value
			if kind == numberCell && isFiniteFloat32(value) && field.toNumber != nil {
				continue
			}
			position := cellPosition{"row", number, r.names[j]}
			if kind == textCell {
				return newTextColumnError(position, field.readText(v), r.options)
			}
			if err := validateValue(value, r.options); err != nil {
				return fmt.Errorf("%s: %w", position, err)
			}
			warnOfConversion(kind, position, &field.warnings)
			if field.toNumber == nil && !math.IsNaN(value) {
				field.warnings.addRecurring("text is read as numbers", position.String)
			}
		}
	}
	return nil
}
