package formats

import (
	"fmt"
	"io"
	"strings"
)

// decimalMark is the decimal separator of a table, '.' or ','. reason names the cell or setting that determined it.
type decimalMark struct {
	mark   byte
	reason string
}

func hasPointOrComma(cell string) bool {
	return strings.IndexByte(cell, '.') >= 0 || strings.IndexByte(cell, ',') >= 0
}

// detectDecimalMark returns the mark that Options.Decimal sets, or else scans columns for the first number that
// determines it. It returns an error if all numbers with a mark are ambiguous, as 1.234 is.
func (t *textTable) detectDecimalMark(columns []int) (decimalMark, error) {
	options := t.options
	if options.Decimal != "" {
		mark := map[string]byte{"point": '.', "comma": ','}[options.Decimal]
		return decimalMark{mark, options.FormatSetting("decimal", options.Decimal)}, nil
	}
	// Programs that write decimal commas delimit cells with a semicolon, a tab or a pipe.
	prefersPoint := t.profile.delimiter == ',' || t.profile.delimiter == ' ' || len(t.names) == 1
	var found decimalMark
	var ambiguityErr error
	err := t.forEachRow(new(warningList), func(row record) error {
		for _, j := range columns {
			cell := row.cells[j]
			if !hasPointOrComma(cell) {
				continue
			}
			asPoint, pointKind := parseCell(cell, '.')
			asComma, commaKind := parseCell(cell, ',')
			position := cellPosition{"line", row.line, t.names[j]}
			switch {
			case pointKind.isNumeric() && (!commaKind.isNumeric() || pointKind == numberCell && prefersPoint):
				found = decimalMark{'.', fmt.Sprintf("%s on line %d", quoteTruncated(cell), row.line)}
				return io.EOF
			case commaKind.isNumeric() && !pointKind.isNumeric():
				found = decimalMark{',', fmt.Sprintf("%s on line %d", quoteTruncated(cell), row.line)}
				return io.EOF
			case pointKind.isNumeric() && ambiguityErr == nil:
				ambiguityErr = fmt.Errorf("%s: %s could be %v or %v, and no other number resolves that; set %s or %s",
					position, quoteTruncated(cell), asPoint, asComma,
					options.FormatSetting("decimal", "point"), options.FormatSetting("decimal", "comma"))
			}
		}
		return nil
	})
	switch {
	case found.mark != 0:
		return found, nil
	case ambiguityErr != nil && err != nil: // The scan failed before it could resolve the ambiguity.
		ambiguityErr = err
	}
	return decimalMark{mark: '.'}, ambiguityErr
}
