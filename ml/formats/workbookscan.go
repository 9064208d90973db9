package formats

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// sheetScanner builds a sheetLayout from the XML tokens of a sheet.
type sheetScanner struct {
	sheetLayout
	book        workbook
	isDateStyle map[string]bool // by the attribute s of a cell
	position    sheetPosition
	// These describe the cell at position. isInValue is true within its element v.
	typeAttribute, styleAttribute          string
	value                                  []byte
	hasFormula, hasInlineString, isInValue bool
}

// scanSheet reads the layout of a sheet. Unlike excelize's row iterator, it returns an error for malformed XML.
func (b workbook) scanSheet(name string) (*sheetLayout, error) {
	contents, err := b.findSheetXML(name)
	if err != nil {
		return nil, wrapReadError(err)
	}
	s := sheetScanner{book: b, isDateStyle: map[string]bool{}, position: sheetPosition{row: -1}}
	s.sheetLayout = sheetLayout{name: name, firstColumn: excelize.MaxColumns, lastMergedRows: map[sheetPosition]int{}}
	decoder := xml.NewDecoder(bytes.NewReader(contents))
	decoder.CharsetReader = b.CharsetReader
	for {
		token, err := decoder.Token()
		if err != nil {
			if ignoreEOF(err) != nil {
				return nil, wrapReadError(err)
			}
			return &s.sheetLayout, nil
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := s.startElement(token); err != nil {
				return nil, wrapReadError(err)
			}
		case xml.CharData:
			if s.isInValue {
				s.value = append(s.value, token...)
			}
		case xml.EndElement:
			s.isInValue = false
			if token.Name.Local == "c" {
				if err := s.finishCell(); err != nil {
					return nil, err
				}
			}
		}
	}
}

func getAttribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

func (s *sheetScanner) startElement(element xml.StartElement) (err error) {
	switch element.Name.Local {
	case "row":
		s.position = sheetPosition{s.position.row + 1, -1}
		if number := getAttribute(element, "r"); number != "" {
			previousRow := s.position.row - 1
			s.position, err = parseSheetPosition("A" + number)
			s.position.column = -1
			if err == nil && s.position.row <= previousRow {
				err = fmt.Errorf("row %s is out of order", number)
			}
		}
		s.recordHidden(element)
	case "col":
		s.recordHidden(element)
	case "c":
		s.typeAttribute, s.styleAttribute = getAttribute(element, "t"), getAttribute(element, "s")
		s.value = s.value[:0]
		s.hasFormula, s.hasInlineString = false, false
		return s.moveToCell(getAttribute(element, "r"))
	case "v":
		s.isInValue = true
	case "f":
		s.hasFormula = true
	case "is":
		s.hasInlineString = true
	case "mergeCell":
		return s.addMergedRange(getAttribute(element, "ref"))
	}
	return err
}

func (s *sheetScanner) recordHidden(element xml.StartElement) {
	if isHidden, _ := strconv.ParseBool(getAttribute(element, "hidden")); isHidden {
		s.hasHiddenCells = true
	}
}

// moveToCell advances s.position to the cell called name, or to the next cell if name is "".
func (s *sheetScanner) moveToCell(name string) (err error) {
	next := sheetPosition{s.position.row, s.position.column + 1}
	if name != "" {
		next, err = parseSheetPosition(name)
	}
	isInRange := next.row >= 0 && next.row < excelize.TotalRows && next.column < excelize.MaxColumns
	if err == nil && (!isInRange || next.row != s.position.row || next.column <= s.position.column) {
		err = fmt.Errorf("a cell of row %d is out of order", s.position.row+1)
	}
	s.position = next
	return err
}

func (s *sheetScanner) addMergedRange(reference string) error {
	firstName, lastName, isRange := strings.Cut(reference, ":")
	if !isRange {
		return nil
	}
	first, firstErr := parseSheetPosition(firstName)
	last, lastErr := parseSheetPosition(lastName)
	s.lastMergedRows[first] = last.row
	return errors.Join(firstErr, lastErr)
}

// finishCell records the cell at s.position, and returns an error if the sheet has become too large.
func (s *sheetScanner) finishCell() error {
	hasValue := len(s.value) > 0 || s.hasInlineString
	if !hasValue && !s.hasFormula {
		return nil
	}
	if s.hasFormula {
		s.recordFormula(hasValue)
	}
	row, column := s.position.row, s.position.column
	s.firstColumn = min(s.firstColumn, column)
	s.width = max(s.width, column+1)
	if multiplySizes(row+1, s.width) > MaxSheetCells {
		return fmt.Errorf("up to cell %s the sheet spans %s rows and %s columns, more than the limit of %s cells; "+
			`delete any stray cells, or save the sheet as "CSV UTF-8"`,
			s.position, formatCount(row+1), formatCount(s.width), formatCount(MaxSheetCells))
	}
	s.cellTypes = append(s.cellTypes, make([][]sheetCellType, row+1-len(s.cellTypes))...)
	s.cellTypes[row] = append(s.cellTypes[row], make([]sheetCellType, column+1-len(s.cellTypes[row]))...)
	if hasValue {
		s.cellTypes[row][column] = s.classifyCell()
	}
	if s.cellTypes[row][column] == sheetNumber && !s.hasFractions {
		value, _ := strconv.ParseFloat(string(s.value), 64)
		s.hasFractions = value != math.Trunc(value)
	}
	return nil
}

func (s *sheetScanner) recordFormula(hasValue bool) {
	if s.firstFormula == "" {
		s.firstFormula = s.position.String()
	}
	// The type str has the result "" if it has no value.
	if !hasValue && s.typeAttribute != "str" && s.firstUncomputedFormula == "" {
		s.firstUncomputedFormula = s.position.String()
	}
	s.hasNonzeroResult = s.hasNonzeroResult || string(s.value) != "0"
}

func (s *sheetScanner) classifyCell() sheetCellType {
	switch s.typeAttribute {
	case "b":
		return sheetBool
	case "e":
		return sheetError
	case "", "n":
	default:
		return sheetText
	}
	isDate, isKnown := s.isDateStyle[s.styleAttribute]
	if !isKnown {
		isDate = s.book.isDateStyle(s.styleAttribute)
		s.isDateStyle[s.styleAttribute] = isDate
	}
	if isDate {
		return sheetDate
	}
	return sheetNumber
}
