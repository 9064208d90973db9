package formats

import (
	"slices"

	"github.com/xuri/excelize/v2"
)

// sheetCellType says how to convert the stored value of a cell.
type sheetCellType byte

const (
	sheetText sheetCellType = iota // also an empty cell
	sheetNumber
	sheetDate // a number of days, in a date or time format
	sheetBool
	sheetError
)

// sheetLayout holds what excelize's row iterator does not report about a sheet. excelize has these facts only for a
// sheet that it loads whole, which takes memory for every empty cell too. Row and column indices start at 0.
type sheetLayout struct {
	name string
	// cellTypes has an element for each row up to the last with a value, and within it for each cell up to the last value.
	cellTypes [][]sheetCellType
	// The values lie in the columns [firstColumn, width).
	firstColumn, width int
	// lastMergedRows maps the top left cell of each merged range to the range's last row.
	lastMergedRows map[sheetPosition]int
	hasFractions   bool
	hasHiddenCells bool
	// These are the names of the first formula cell, and of the first without a stored result, or "".
	firstFormula, firstUncomputedFormula string
	hasNonzeroResult                     bool
}

type sheetPosition struct{ row, column int }

// String returns the cell's name, such as B3.
func (p sheetPosition) String() string {
	name, _ := excelize.CoordinatesToCellName(p.column+1, p.row+1) // scanSheet has checked the range.
	return name
}

func parseSheetPosition(name string) (sheetPosition, error) {
	column, row, err := excelize.CellNameToCoordinates(name)
	return sheetPosition{row - 1, column - 1}, err
}

func (l *sheetLayout) countNumericRows() (count int) {
	for _, types := range l.cellTypes {
		if slices.Contains(types, sheetNumber) {
			count++
		}
	}
	return count
}
