package formats

import (
	"errors"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// ReadRecords reads a small text table as trimmed strings, with the line of each record. If the first row is data,
// header is x1, x2, .... Unnamed columns that are empty, and the row names of pandas or R, are omitted.
func ReadRecords(path string) (header []string, records [][]string, lines []int32, err error) {
	format, err := detectFormat(path)
	if err == nil && !format.isTextTable() {
		err = errors.New("this is not delimited text or a workbook; save it as .csv")
	}
	if err != nil {
		return nil, nil, nil, wrapWithPath(path, err)
	}
	// The caller has no options, so messages suggest none.
	options := Options{Summary: "keep", SettingFormatter: func(string, string) string { return "" }}
	table, err := openTextTable(path, format, options, new(warningList))
	if err != nil {
		return nil, nil, nil, wrapWithPath(path, err)
	}
	selectCells := func(cells []string) (texts []string) {
		for j, cell := range cells {
			if table.skipReasons[j] == "" {
				texts = append(texts, norm.NFC.String(trimCell(cell)))
			}
		}
		return texts
	}
	var memory memoryCounter
	err = table.forEachRow(new(warningList), func(row record) error {
		records = append(records, selectCells(row.cells))
		lines = append(lines, row.line)
		return memory.add(strings.Join(row.cells, strings.Repeat(" ", stringHeaderBytes)))
	})
	if err != nil {
		return nil, nil, nil, wrapWithPath(path, err)
	}
	return selectCells(table.names), records, lines, nil
}

// readAllRecords returns the trimmed cells of every record that is not empty, without looking for a header.
func (f textFile) readAllRecords(delimiter rune) (records [][]string, _ error) {
	reader, err := f.open(delimiter)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var memory memoryCounter
	for {
		row, err := reader.read()
		if err != nil {
			return records, ignoreEOF(err)
		}
		if row.filledWidth() == 0 {
			continue
		}
		cells := make([]string, len(row.cells))
		for j, cell := range row.cells {
			cells[j] = trimCell(cell)
			if err := memory.add(cell); err != nil {
				return nil, err
			}
		}
		records = append(records, cells)
	}
}
