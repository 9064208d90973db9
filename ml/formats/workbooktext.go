package formats

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// sheetConverter turns the rows of a sheet into records of text.
type sheetConverter struct {
	*sheetLayout
	warnings     *warningList
	uses1904     bool // Dates count from 1904, and not from 1900.
	decimalMark  string
	mergedValues []mergedValue // by column
}

// mergedValue is the text of a merged range, which repeats in the rows up to, and excluding, endRow.
type mergedValue struct {
	text   string
	endRow int
}

// convertSheet returns a sheet as comma-separated text in which line n is row n, so that messages name the sheet's rows.
func (b workbook) convertSheet(layout *sheetLayout, options Options, warnings *warningList) (textFile, error) {
	if err := b.checkResults(layout); err != nil {
		return textFile{}, err
	}
	if layout.hasHiddenCells {
		warnings.add("the sheet has hidden or filtered rows or columns, which are read like the others")
	}
	options.Delimiter = "comma"
	options.Encoding = ""
	if layout.hasFractions { // Otherwise text such as 1,5 could make the number 1.234 read as 1234.
		options.Decimal = cmp.Or(options.Decimal, "point")
	}
	converter := sheetConverter{sheetLayout: layout, warnings: warnings, decimalMark: ".", mergedValues: make([]mergedValue, layout.width)}
	if options.Decimal == "comma" {
		converter.decimalMark = ","
	}
	converter.uses1904 = b.WorkBook.WorkbookPr != nil && b.WorkBook.WorkbookPr.Date1904
	rows, err := b.Rows(layout.name)
	if err != nil {
		return textFile{}, wrapReadError(err)
	}
	defer rows.Close()
	var contents bytes.Buffer
	writer := csv.NewWriter(&contents)
	var memory memoryCounter
	for row := range layout.cellTypes {
		if !rows.Next() {
			return textFile{}, wrapReadError(fmt.Errorf("row %d is missing", row+1))
		}
		storedValues, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return textFile{}, wrapReadError(err)
		}
		cells := converter.convertRow(row, storedValues)
		for _, cell := range cells { // Many cells may share one long string.
			if err := memory.add(cell); err != nil {
				return textFile{}, err
			}
		}
		if err := writer.Write(cells); err != nil {
			return textFile{}, err
		}
	}
	writer.Flush()
	return textFile{sheetText: contents.Bytes(), options: options}, writer.Error()
}

// checkResults returns an error if the sheet is empty, or if its formulas were never computed. openpyxl stores no result
// for a formula, and XlsxWriter stores 0 and asks the spreadsheet program to compute all formulas when it opens the file.
func (b workbook) checkResults(layout *sheetLayout) error {
	cellName := layout.firstUncomputedFormula
	calculation := b.WorkBook.CalcPr
	isComputedOnLoad := calculation != nil && calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad
	if isComputedOnLoad && !layout.hasNonzeroResult {
		cellName = layout.firstFormula
	}
	switch {
	case layout.width == 0:
		return errors.New("the sheet is empty")
	case cellName != "":
		return fmt.Errorf("cell %s has a formula whose result is not stored; open the workbook in a spreadsheet program, and save it", cellName)
	}
	return nil
}

// convertRow returns the text of each column from firstColumn on, or nil for an empty row.
func (c *sheetConverter) convertRow(row int, storedValues []string) []string {
	cells := make([]string, c.width)
	isEmpty := true
	for column := range cells {
		position := sheetPosition{row, column}
		switch {
		case row < c.mergedValues[column].endRow:
			cells[column] = c.mergedValues[column].text
			c.warnings.addRecurring("a merged cell gives its value to each of its rows", func() string { return "cell " + position.String() })
		case column < min(len(storedValues), len(c.cellTypes[row])):
			cells[column] = c.convertCell(position, storedValues[column])
			if lastRow, isMerged := c.lastMergedRows[position]; isMerged {
				c.mergedValues[column] = mergedValue{cells[column], lastRow + 1}
			}
		}
		isEmpty = isEmpty && cells[column] == ""
	}
	if isEmpty {
		return nil
	}
	return cells[c.firstColumn:]
}

// convertCell returns the text of a stored value. A number keeps all its digits, whatever its display format.
func (c *sheetConverter) convertCell(position sheetPosition, stored string) string {
	cellType := c.cellTypes[position.row][position.column]
	switch cellType {
	case sheetBool:
		isTrue, _ := strconv.ParseBool(stored)
		return formatBool(isTrue)
	case sheetError:
		c.warnings.addRecurring("error values are read as missing", func() string {
			return fmt.Sprintf("%s in cell %s", quoteTruncated(stored), position)
		})
		return "#N/A"
	case sheetNumber, sheetDate:
		value, err := strconv.ParseFloat(stored, 64)
		if err == nil && cellType == sheetDate {
			return c.formatDate(value)
		}
		if err == nil {
			return strings.Replace(formatNumber(value, 64), ".", c.decimalMark, 1)
		}
	}
	if strings.ContainsAny(stored, "\r\n") { // A line break would shift the line numbers.
		return strings.Join(strings.Fields(stored), " ")
	}
	return stored
}

// formatDate formats a number of days as a date, a time of day, or both.
func (c *sheetConverter) formatDate(days float64) string {
	date, err := excelize.ExcelDateToTime(days, c.uses1904)
	switch {
	case err != nil:
		return fmt.Sprint(days, " days")
	case days < 1:
		return date.Round(time.Second).Format(time.TimeOnly)
	case days == math.Trunc(days):
		return date.Format(time.DateOnly)
	}
	return date.Round(time.Second).Format(time.DateTime)
}
