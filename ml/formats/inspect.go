package formats

import (
	"io"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
)

// FileInfo describes the contents of a file before any column or array has been given a role.
type FileInfo struct {
	Kind    string            // Table, Array or Images
	Rows    int               // for an .npz, the first dimension of its largest array
	Columns []ColumnInfo      // all columns of a table
	Arrays  []ArrayInfo       // all arrays of an .npz; a .npy has one, without a name
	Image   matrix.ImageShape // for images, the shape that Open would return
	Sheet   string            // the sheet that is described, if a workbook has several
	// HasBarcodes is true for a 10x dataset, which is a table whose Columns are not listed.
	HasBarcodes bool
}

// ArrayInfo describes one array of a .npy or .npz file.
type ArrayInfo struct {
	Name      string
	Dims      []int
	IsInteger bool // integers, booleans, or floats whose first block has no fractions
	IsText    bool // strings or pickled objects
}

// Inspect describes the file or directory at path. It returns an error for a malformed table, but not for the contents
// of its cells. It needs only the options for text dialects, Image, and Array for a sheet.
func Inspect(path string, options Options) (FileInfo, error) {
	var info FileInfo
	var warnings warningList // discarded, because Open reports them
	format, err := validateAndDetectFormat(path, options)
	if err != nil {
		return info, wrapWithPath(path, err)
	}
	switch format {
	case textFormat, workbookFormat:
		err = info.inspectText(path, format, options, &warnings)
	case marketFormat:
		err = info.inspectMarket(path, options)
	case parquetFormat:
		err = info.inspectParquet(path, options, &warnings)
	case npyFormat, npzFormat:
		err = info.inspectArrays(path, format, options)
	default:
		var directory *imageDirectorySource
		directory, err = openImageDirectorySource(path, format, options, &warnings)
		if err == nil {
			info = FileInfo{Kind: Images, Rows: len(directory.images), Image: directory.shape}
		}
	}
	return info, wrapWithPath(path, err)
}

func (info *FileInfo) inspectMarket(path string, options Options) error {
	source, err := openMarketSource(path, Options{SettingFormatter: options.SettingFormatter}, new(warningList))
	if err != nil {
		return err
	}
	*info = FileInfo{Kind: source.rowSchema.Kind, Rows: source.rowSchema.Rows, HasBarcodes: source.rowSchema.HasBarcodes}
	return source.Close()
}

func (info *FileInfo) inspectText(path string, format fileFormat, options Options, warnings *warningList) error {
	table, err := openTextTable(path, format, options, warnings)
	if err != nil {
		return err
	}
	info.Sheet = table.sheetName
	decimal, _ := table.detectDecimalMark(table.findNumericColumns()) // Open reports an ambiguous mark.
	collectors := newColumnCollectors(table.tableHeader)
	err = table.forEachRow(warnings, func(row record) error {
		info.Rows++
		for j, cell := range row.cells {
			value, kind := parseCell(cell, decimal.mark)
			collectors[j].addCell(value, kind, cell)
		}
		return nil
	})
	info.Kind = Table
	info.Columns = finishColumns(collectors)
	return err
}

func (info *FileInfo) inspectParquet(path string, options Options, warnings *warningList) (err error) {
	table, err := openParquet(path, options, warnings)
	if err != nil {
		return err
	}
	defer table.Close()
	collectors := newColumnCollectors(table.tableHeader)
	err = runInParallel(len(table.fields), func(i int) error {
		field := table.fields[i]
		collectors[field.firstColumn].Index = field.pandasKind == pandasIndex
		collectors[field.firstColumn].Categorical = field.pandasKind == pandasCategorical
		return field.collectStats(collectors[field.firstColumn:][:field.columnCount], table.rowCount)
	})
	info.Kind = Table
	info.Rows = table.rowCount
	info.Columns = finishColumns(collectors)
	return err
}

// collectStats reads all rowCount rows of the field into collectors, which has one element for each of its columns.
func (f *parquetField) collectStats(collectors []columnCollector, rowCount int) (err error) {
	defer recoverAsError(&err)
	if f.isNested {
		collectors[0].NonNumericCount = rowCount
		return nil
	}
	for range rowCount {
		row, err := f.next()
		if err != nil {
			return err
		}
		for k := range collectors {
			value := math.NaN()
			kind := missingCell
			text := ""
			if k < len(row) {
				value, kind = f.readNumber(row[k])
				if f.toNumber == nil {
					text = f.readText(row[k])
				}
			}
			collectors[k].addCell(value, kind, text)
		}
	}
	return nil
}

func (info *FileInfo) inspectArrays(path string, format fileFormat, options Options) error {
	file, err := openArrayFile(path, format)
	if err != nil {
		return err
	}
	defer file.Close()
	info.Kind = Array
	largestSize := -1.0
	for _, member := range file.members {
		elementType, err := member.validate(new(warningList))
		if err != nil && (format == npyFormat || member.isSparse && options.Array == "") {
			return member.wrapError(err)
		}
		array := ArrayInfo{Name: member.name, Dims: member.dims, IsText: elementType.isText() || elementType.kind == 'O'}
		if err == nil && !array.IsText && !member.isSparse {
			array.IsInteger, err = startsWithIntegers(member, elementType)
			if err != nil {
				return member.wrapError(err)
			}
		}
		info.Arrays = append(info.Arrays, array)
		if size := multiplySizes(member.dims...); len(member.dims) > 0 && size > largestSize {
			info.Rows = member.dims[0]
			largestSize = size
		}
	}
	return nil
}

// startsWithIntegers reports whether the first block of a numeric array has no fractions. NaN is not a fraction.
func startsWithIntegers(member arrayMember, elementType dtype) (bool, error) {
	if elementType.kind != 'f' {
		return true, nil
	}
	// The order does not matter, and a flat view keeps the block small whatever the size of an item.
	member.dims = []int{int(multiplySizes(member.dims...))}
	member.isFortranOrder = false
	isFraction := func(value float64) bool { return math.Abs(value-math.Trunc(value)) > 0 }
	allIntegers := false
	err := forEachItemBlock(member, elementType, func(raw []byte, _ int) error {
		allIntegers = !slices.ContainsFunc(decodeElements[float64](nil, raw, elementType), isFraction)
		return io.EOF
	})
	return allIntegers, err
}
