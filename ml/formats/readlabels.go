package formats

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// ReadLabels reads the labels for the rows of another file. path is a NumPy array of integers, booleans or text, of
// shape n or n×1; a one-hot array; a text file of one column; or a table with the column options.Label. Without
// options.Label, the first line of a text file is returned too, because only the caller knows the row count that shows
// whether it is a header.
func ReadLabels(path string, options Options) ([]string, error) {
	labels, err := readLabels(path, options)
	return labels, wrapWithPath(path, err)
}

func readLabels(path string, options Options) ([]string, error) {
	format, err := validateAndDetectFormat(path, options)
	if err != nil {
		return nil, err
	}
	options.Summary = "keep" // A summary row makes one label too many, which the caller reports.
	reader := labelReader{options: options}
	switch format {
	case npyFormat, npzFormat:
		err = reader.readArrayFile(path, format)
	case textFormat, workbookFormat:
		err = reader.readText(path, format)
	case parquetFormat:
		err = reader.readParquet(path)
	default:
		err = errors.New("images and Matrix Market files cannot be labels; give a .npy, or a text file with one label per line")
	}
	if err != nil {
		return nil, err
	}
	return reader.labels, nil
}

// stringHeaderBytes is the memory that a string takes besides its contents.
const stringHeaderBytes = 16

// labelReader collects the labels of one file.
type labelReader struct {
	options Options
	labels  []string
	memory  memoryCounter
}

// memoryCounter estimates the bytes of the strings that were read into memory.
type memoryCounter int

// add counts text, and returns an error once the total exceeds MaxInMemoryBytes.
func (c *memoryCounter) add(text string) error {
	*c += memoryCounter(len(text) + stringHeaderBytes)
	if *c > MaxInMemoryBytes {
		return fmt.Errorf("the file is read at once, and holds more than the limit of %s bytes", formatCount(MaxInMemoryBytes))
	}
	return nil
}

func (l *labelReader) addLabel(cell string, position cellPosition) error {
	label, err := normalizeTextCell(cell, labelRole, position, l.options, new(warningList))
	if err != nil {
		return err
	}
	l.labels = append(l.labels, label)
	return l.memory.add(label)
}

func (l *labelReader) readArrayFile(path string, format fileFormat) error {
	file, err := openArrayFile(path, format)
	if err != nil {
		return err
	}
	defer file.Close()
	isVector := func(member arrayMember) bool {
		return len(member.dims) == 1 || len(member.dims) == 2 && member.dims[1] == 1
	}
	member, err := file.selectMember(l.options, isVector, new(warningList))
	if err != nil {
		return err
	}
	return member.wrapError(l.readArray(member))
}

func (l *labelReader) readArray(member arrayMember) error {
	elementType, err := member.validate(new(warningList))
	switch {
	case err != nil:
		return err
	case len(member.dims) > 2 || len(member.dims) == 2 && member.dims[1] > 1 &&
		(elementType.isText() || member.dims[1] > MaxColumns):
		return fmt.Errorf("an array of %s cannot be labels; save one label for each sample", formatDims(member.dims))
	case multiplySizes(member.dims[0], stringHeaderBytes) > MaxInMemoryBytes:
		return fmt.Errorf("%s take more than the limit of %s bytes",
			english.Plural(member.dims[0], "label", ""), formatCount(MaxInMemoryBytes))
	}
	return forEachItemBlock(member, elementType, func(raw []byte, width int) error {
		for item := range slices.Chunk(raw, width*elementType.size) {
			position := cellPosition{unit: "row", number: int32(len(l.labels) + 1)}
			label, err := decodeLabel(item, elementType)
			if err != nil {
				return fmt.Errorf("%s: %w", position, err)
			}
			if err := l.addLabel(label, position); err != nil {
				return err
			}
		}
		return nil
	})
}

// decodeLabel returns the text of an item with one element, or the index of the 1 in a one-hot item.
func decodeLabel(item []byte, elementType dtype) (string, error) {
	if len(item) == elementType.size {
		label := elementType.formatElement(item)
		if elementType.kind == 'f' && strings.ContainsAny(label, ".I") { // a fraction, or Inf
			return "", fmt.Errorf("the label %s is not an integer; labels are classes, so put the values into bins first", label)
		}
		return label, nil
	}
	values := decodeElements[float64](nil, item, elementType)
	hotIndex := slices.Index(values, 1)
	nonzero := slices.DeleteFunc(values, func(value float64) bool { return value == 0 })
	if hotIndex < 0 || len(nonzero) > 1 {
		return "", errors.New("the row is not one-hot, with a single 1 among zeros; " +
			"save one label for each sample, such as y.argmax(1) or y.ravel()")
	}
	return fmt.Sprint(hotIndex), nil
}

func (l *labelReader) readText(path string, format fileFormat) error {
	file, err := newTextFile(path, format, l.options, new(warningList))
	if err != nil {
		return err
	}
	if l.options.Label != "" {
		return l.readTextColumn(file)
	}
	sample, err := file.detectDelimiter()
	if err != nil {
		return err
	}
	if sample.delimiter == ' ' && l.options.Delimiter == "" {
		sample.delimiter = ',' // "class 1" is one label
	}
	column := 0
	if sample.width == 2 && sample.rows[0].cells[0] == "" {
		column = 1 // Column 0 is pandas' index.
	}
	reader, err := file.open(sample.delimiter)
	if err != nil {
		return err
	}
	defer reader.Close()
	// Empty lines between all labels are double spacing. Between only some labels they may be missing labels, and
	// skipping them would shift the labels below.
	var previousLine, emptyLine int32
	hasAdjacentLabels := false
	for {
		row, err := reader.read()
		switch {
		case errors.Is(err, io.EOF) && emptyLine > 0 && hasAdjacentLabels:
			return fmt.Errorf("line %d is empty; write NA there if its row has no label, or delete the line", emptyLine)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case row.filledWidth() > column+1 || len(row.cells) <= column:
			return fmt.Errorf("line %d has %s; give one label per line, or name their column with %s",
				row.line, english.Plural(row.filledWidth(), "cell", ""), l.options.FormatSetting("label", "NAME"))
		case row.filledWidth() == 0 && row.cells[0] != "": // a line of spaces
			continue
		}
		if previousLine > 0 && row.line > previousLine+1 {
			emptyLine = previousLine + 1
		} else if previousLine > 0 {
			hasAdjacentLabels = true
		}
		previousLine = row.line
		if err := l.addLabel(row.cells[column], cellPosition{unit: "line", number: row.line}); err != nil {
			return err
		}
	}
}

func (l *labelReader) readTextColumn(file textFile) error {
	table, err := newTextTable(file, new(warningList))
	if err != nil {
		return err
	}
	j, err := newNameIndex(table.names).findRequired("label", l.options.Label, l.options)
	if err != nil {
		return err
	}
	return table.forEachRow(new(warningList), func(row record) error {
		return l.addLabel(row.cells[j], cellPosition{"line", row.line, table.names[j]})
	})
}

func (l *labelReader) readParquet(path string) (err error) {
	table, err := openParquet(path, l.options, new(warningList))
	if err != nil {
		return err
	}
	defer table.Close()
	defer recoverAsError(&err)
	candidates := slices.DeleteFunc(slices.Clone(table.fields), func(field *parquetField) bool {
		return field.pandasKind == pandasIndex
	})
	j := 0
	if l.options.Label != "" {
		j, err = newNameIndex(table.names).findRequired("label", l.options.Label, l.options)
		if err != nil {
			return err
		}
	} else if len(candidates) == 1 {
		j = candidates[0].firstColumn
	} else {
		return newLabelColumnError(table.names, l.options)
	}
	i := slices.IndexFunc(table.fields, func(field *parquetField) bool {
		return field.firstColumn == j && !field.isList && !field.isNested
	})
	if i < 0 {
		return fmt.Errorf("column %s is from a list; save one label for each sample", quoteTruncated(table.names[j]))
	}
	for number := range table.rowCount {
		row, err := table.fields[i].next()
		if err != nil {
			return err
		}
		position := cellPosition{"row", int32(number + 1), table.names[j]}
		if err := l.addLabel(table.fields[i].readText(row[0]), position); err != nil {
			return err
		}
	}
	return nil
}

// newLabelColumnError returns the error for a table in which any of several columns could hold the labels.
func newLabelColumnError(names []string, options Options) error {
	return fmt.Errorf("the file has the columns %s; name the one with labels by %s",
		formatNames(names), options.FormatSetting("label", "NAME"))
}
