package formats

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// cellKind classifies the contents of a cell.
type cellKind int

const (
	textCell cellKind = iota
	missingCell
	numberCell
	groupedCell // a number with thousands separators
	boolCell    // true or false
)

func (k cellKind) isNumeric() bool { return k >= numberCell }

// parseCell reads a cell whose decimal mark is '.' or ','. The value is NaN unless the kind is numeric.
func parseCell(cell string, decimal byte) (float64, cellKind) {
	if value, ok := parseUngrouped(cell, decimal); ok {
		return value, numberCell
	}
	cell = trimCell(cell)
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "nan", "-nan", "+nan", "null", "none", "nil", "missing", "#n/a", "#na", "<na>", `\n`, "?", ".", "-",
		"--", "–", "—":
		return math.NaN(), missingCell
	case "true":
		return 1, boolCell
	case "false":
		return 0, boolCell
	}
	cell = strings.ReplaceAll(strings.ReplaceAll(width.Fold.String(cell), "−", "-"), "–", "-")
	if value, ok := parseUngrouped(cell, decimal); ok {
		return value, numberCell
	}
	if value, ok := parseUngrouped(removeThousandsSeparators(cell, decimal), decimal); ok {
		return value, groupedCell
	}
	return math.NaN(), textCell
}

// parseUngrouped parses a number without spaces or thousands separators. A number that overflows float64 is an infinity.
func parseUngrouped(cell string, decimal byte) (float64, bool) {
	if value, ok := parseShortDecimal(cell, decimal); ok {
		return value, true
	}
	if cell == "" || strings.IndexByte(cell, '_') >= 0 { // ParseFloat would accept the sample name 1_2 as 12.
		return 0, false
	}
	var value float64
	var err error
	if decimal == '.' {
		value, err = strconv.ParseFloat(cell, 64)
	} else if before, after, found := strings.Cut(cell, ","); found && after != "" {
		value, err = strconv.ParseFloat(before+"."+after, 64)
	} else if strings.IndexByte(cell, '.') < 0 {
		value, err = strconv.ParseFloat(cell, 64)
	} else {
		return 0, false
	}
	return value, err == nil && !math.IsNaN(value) || errors.Is(err, strconv.ErrRange)
}

// parseShortDecimal is the fast path for an optional minus sign and up to 15 digits and decimal marks, without an
// exponent. The mantissa and its power of ten are exact in float64, so one division rounds as strconv does (Clinger, 1990).
func parseShortDecimal(cell string, decimal byte) (float64, bool) {
	if cell == "" {
		return 0, false
	}
	var signBit int
	if cell[0] == '-' {
		signBit = 1
	}
	unsigned := cell[signBit:]
	if len(unsigned) > 15 {
		return 0, false
	}
	mantissa := 0
	decimalCount := -1 // digits after the decimal mark; -1 before the mark is found
	for i := range len(unsigned) {
		if digit := unsigned[i] - '0'; digit <= 9 {
			mantissa = 10*mantissa + int(digit)
		} else if unsigned[i] == decimal && decimalCount < 0 {
			decimalCount = len(unsigned) - 1 - i
		} else {
			return 0, false
		}
	}
	magnitude := float64(mantissa) / math.Pow10(max(decimalCount, 0))
	return math.Float64frombits(math.Float64bits(magnitude) | uint64(signBit)<<63), unsigned != "" && decimalCount != 0
}

// removeThousandsSeparators returns cell without its thousands separators. It returns "" unless the integer part
// consists of groups of three digits with one kind of separator.
func removeThousandsSeparators(cell string, decimal byte) string {
	const digits = "0123456789"
	unsigned := strings.TrimLeft(cell, "+-")
	rest := strings.TrimLeft(unsigned, digits)
	mark, _ := utf8.DecodeRuneInString(rest)
	leadingDigitCount := len(unsigned) - len(rest)
	if leadingDigitCount < 1 || leadingDigitCount > 3 || unsigned[0] == '0' || mark == rune(decimal) ||
		!strings.ContainsRune(",. '’\u00a0\u2009\u202f", mark) {
		return ""
	}
	groups, _, _ := strings.Cut(rest, string(decimal))
	for group := range strings.SplitSeq(strings.TrimPrefix(groups, string(mark)), string(mark)) {
		if len(group) != 3 || strings.Trim(group, digits) != "" {
			return ""
		}
	}
	return cell[:len(cell)-len(rest)] + strings.ReplaceAll(groups, string(mark), "") + rest[len(groups):]
}

// parseCellAnyMark parses a cell with a decimal point, or failing that with a decimal comma.
func parseCellAnyMark(cell string) (float64, cellKind) {
	if value, kind := parseCell(cell, '.'); kind != textCell {
		return value, kind
	}
	return parseCell(cell, ',')
}

// isFormattedNumber reports whether a text cell is a number with accounting parentheses, a trailing minus sign, a
// percent sign or a currency symbol.
func isFormattedNumber(cell string) bool {
	isFormatting := func(r rune) bool {
		return strings.ContainsRune("()%-", r) || unicode.Is(unicode.Sc, r) || unicode.IsSpace(r)
	}
	digits := strings.TrimFunc(cell, isFormatting)
	if len(digits) == len(cell) {
		return false
	}
	_, kind := parseCellAnyMark(digits)
	return kind == numberCell || kind == groupedCell
}

// isFiniteFloat32 reports whether a value is finite as a float32.
func isFiniteFloat32(value float64) bool { return math.Abs(value) <= math.MaxFloat32 }

// formatBool formats a boolean label as pandas does in a text file.
func formatBool(value bool) string {
	if value {
		return "True"
	}
	return "False"
}

// formatNumber formats a numeric label or id with the fewest digits for a float of size bits: 1.0 is "1", and NaN is "".
func formatNumber(value float64, bits int) string {
	switch {
	case math.IsNaN(value):
		return ""
	case value == 0:
		return "0"
	}
	return strconv.FormatFloat(value, 'f', -1, bits)
}
