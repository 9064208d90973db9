package formats

import (
	"fmt"
	"slices"
	"strings"
)

// ReadBarcodeLabels reads the label of each of barcodes from a table or a sheet that has a column of barcodes, in any order.
// The labels are in the column options.Label, or else in the only other column. A barcode that the table lacks gets the
// label "". labels is nil if the file is not such a table, in which case ReadLabels applies.
func ReadBarcodeLabels(path string, barcodes []string, options Options) (labels, warnings []string, err error) {
	var list warningList
	labels, err = readBarcodeLabels(path, barcodes, options, &list)
	return labels, list.formatLines(path), wrapWithPath(path, err)
}

func readBarcodeLabels(path string, barcodes []string, options Options, warnings *warningList) ([]string, error) {
	const positionWarning = "its labels are matched to the cells by position, and not by barcode"
	format, err := validateAndDetectFormat(path, options)
	if err != nil {
		return nil, err
	}
	if format == parquetFormat {
		warnings.add(positionWarning)
	}
	if !format.isTextTable() {
		return nil, nil
	}
	records, err := readLabelRecords(path, format, options, warnings)
	if err != nil {
		return nil, err
	}
	width := len(records[len(records)-1])
	if len(records[0]) == width-1 { // R writes no name above its row names.
		records[0] = slices.Insert(records[0], 0, "")
	}
	if width == 1 {
		return nil, nil
	}
	rowByBarcode := indexBarcodes(barcodes)
	barcodeColumn := findBarcodeColumn(records, rowByBarcode)
	if barcodeColumn < 0 {
		warnings.add("no column has the cells' barcodes, such as %s, so "+positionWarning, quoteTruncated(barcodes[0]))
		return nil, nil
	}
	labelColumn, err := findLabelColumn(records[0], barcodeColumn, options)
	if err != nil {
		return nil, err
	}
	labels := make([]string, len(barcodes))
	isLabelled := make([]bool, len(barcodes))
	for i, cells := range records {
		if len(cells) != width {
			return nil, fmt.Errorf("the row %s has %d cells, and the last row has %d; complete or delete the row",
				quoteTruncated(strings.Join(cells, " ")), len(cells), width)
		}
		barcode := cells[barcodeColumn]
		row, isKnown := rowByBarcode[barcode]
		switch {
		case !isKnown && i == 0: // the header
			continue
		case !isKnown:
			warnings.addRecurring("skipped barcodes that the matrix lacks", func() string { return quoteTruncated(barcode) })
			continue
		case isLabelled[row]:
			return nil, fmt.Errorf("the barcode %s occurs twice; give each cell one row", quoteTruncated(barcode))
		}
		isLabelled[row] = true
		labels[row], _ = normalizeTextCell(cells[labelColumn], labelRole, cellPosition{}, options, new(warningList)) // Labels never fail.
	}
	return labels, nil
}

// readLabelRecords returns all records of a table, of which there is at least one.
func readLabelRecords(path string, format fileFormat, options Options, warnings *warningList) ([][]string, error) {
	file, err := newTextFile(path, format, options, warnings)
	if err != nil {
		return nil, err
	}
	sample, err := file.detectDelimiter()
	if err != nil {
		return nil, err
	}
	// Spaces delimit a table only if every line has as many, give or take R's header. Otherwise they are within labels.
	isRagged := func(row record) bool { return len(row.cells) != sample.width }
	if sample.delimiter == ' ' && slices.ContainsFunc(sample.rows[1:], isRagged) {
		sample.delimiter = ','
	}
	return file.readAllRecords(sample.delimiter)
}

// indexBarcodes returns the row of each barcode, also without the suffix -1, which Seurat can remove.
func indexBarcodes(barcodes []string) map[string]int {
	rowByBarcode := make(map[string]int, 2*len(barcodes))
	for row, barcode := range barcodes {
		rowByBarcode[strings.TrimSuffix(barcode, "-1")] = row
	}
	for row, barcode := range barcodes {
		rowByBarcode[barcode] = row
	}
	return rowByBarcode
}

// findBarcodeColumn returns the index of the first cell of records that is a barcode within its record, or -1.
func findBarcodeColumn(records [][]string, rowByBarcode map[string]int) int {
	for _, cells := range records {
		for j, cell := range cells {
			if _, isBarcode := rowByBarcode[cell]; isBarcode {
				return j
			}
		}
	}
	return -1
}

func findLabelColumn(header []string, barcodeColumn int, options Options) (int, error) {
	switch {
	case options.Label != "":
		return newNameIndex(header).findRequired("label", options.Label, options)
	case len(header) == 2 && barcodeColumn < 2:
		return 1 - barcodeColumn, nil
	}
	return 0, newLabelColumnError(header, options)
}
