package formats

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// cellPosition is the position of a cell, for messages.
type cellPosition struct {
	unit   string // line or row
	number int32
	column string
}

func (p cellPosition) String() string {
	if p.column == "" {
		return fmt.Sprintf("%s %d", p.unit, p.number)
	}
	return fmt.Sprintf("%s %d, column %s", p.unit, p.number, quoteTruncated(p.column))
}

// trimCell removes invisible characters around cell: white space, the NULs that pad a fixed width, and zero-width spaces.
func trimCell(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\u200b' || r == '\ufeff' })
}

// validateValue returns an error unless value is finite as a float32, or is NaN (missing) and options.AllowMissing is set.
func validateValue(value float64, options Options) error {
	switch {
	case isFiniteFloat32(value), math.IsNaN(value) && options.AllowMissing:
		return nil
	case math.IsNaN(value):
		return fmt.Errorf("the value is missing; fill it in, or set %s", options.FormatSetting("missing", "median"))
	case math.IsInf(value, 0):
		return fmt.Errorf("the value is infinite; correct it, or make it a missing value and set %s",
			options.FormatSetting("missing", "median"))
	}
	return fmt.Errorf("%g is too large for float32; rescale the column", value)
}

// warnOfConversion adds a warning if a cell of this kind had to be converted to a number.
func warnOfConversion(kind cellKind, position cellPosition, warnings *warningList) {
	switch kind {
	case groupedCell:
		warnings.addRecurring("numbers are read without their thousands separators", position.String)
	case boolCell:
		warnings.addRecurring("true and false are read as 1 and 0", position.String)
	}
}

// newTextColumnError returns the error for a column of text that is read as numbers.
func newTextColumnError(position cellPosition, cell string, options Options) error {
	if len(options.Columns) > 0 && !options.infersExtraColumns() {
		return fmt.Errorf("%s: %s is not a number, and the column holds text, though it is one of the needed measurements",
			position, quoteTruncated(cell))
	}
	return fmt.Errorf("%s: %s is not a number, and the column holds text; set %s", position, quoteTruncated(cell),
		options.formatAlternatives(position.column, "label", "id", "group", "ignore"))
}

// normalizeTextCell returns a label, id or group, trimmed and in Unicode NFC. A missing label is "", and an empty id or
// group is an error. The result shares no memory with cell.
func normalizeTextCell(cell string, role int, position cellPosition, options Options, warnings *warningList) (string, error) {
	text := norm.NFC.String(trimCell(cell))
	switch {
	case text == "" && role != labelRole:
		return "", fmt.Errorf("%s: the %s is empty; fill it in, or remove %s",
			position, getRoleKey(role), options.FormatSetting(getRoleKey(role), position.column))
	case role != labelRole:
	case isMissingLabel(text):
		warnings.addRecurring("the label "+quoteTruncated(text)+" is read as missing; rename it if it is a class",
			position.String)
		text = ""
	case normalizeLabel(text) != text:
		text = normalizeLabel(text)
		warnings.addRecurring("labels such as 1.0 are read as integers", position.String)
	}
	return strings.Clone(text), nil
}

// isMissingLabel reports whether text is a missing-value marker of R, pandas, a spreadsheet or a database. parseCell
// accepts more markers, but "none", "-" and "Na" are common class names.
func isMissingLabel(text string) bool {
	switch text {
	case "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "null", "NULL", `\N`, "?":
		return true
	}
	return false
}

// normalizeLabel gives an integer one spelling: 1.0, 1,00 and NumPy's 1.000e+00 become "1". It leaves other text
// unchanged, including 007 and 1.000, which may mean a thousand.
func normalizeLabel(text string) string {
	if !hasPointOrComma(text) {
		return text
	}
	withPoint := strings.Replace(text, ",", ".", 1)
	integerPart, fraction, _ := strings.Cut(withPoint, ".")
	value, err := strconv.ParseFloat(withPoint, 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 || fraction == "" || fraction == "000" ||
		len(integerPart) > 1 && integerPart[0] == '0' {
		return text
	}
	return formatNumber(value, 64)
}
