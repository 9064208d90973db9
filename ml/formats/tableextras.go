package formats

import (
	"fmt"
	"math"
)

// addExtraTerm adds options.ExtraTerm(value) to *sum, unless value is missing.
func addExtraTerm(sum *float64, value float64, options Options) error {
	if value < 0 {
		return fmt.Errorf("%v is negative, and counts in the row's total; correct it%s",
			value, options.formatAdvice(", or leave its column out with %s", "ignore", "NAME"))
	}
	if !math.IsNaN(value) {
		*sum += options.ExtraTerm(value)
	}
	return nil
}

// sumExtraColumns takes a block whose rows end in the values of schema.ExtraColumns. It removes those values in place,
// and sets block.ExtraSums.
func sumExtraColumns(block *Block, schema Schema, options Options) error {
	width := schema.Width
	sourceWidth := width + len(schema.ExtraColumns)
	block.ExtraSums = make([]float64, block.Len())
	for i, line := range block.Lines {
		row := block.Values[i*sourceWidth:][:sourceWidth]
		for j, name := range schema.ExtraColumns {
			if err := addExtraTerm(&block.ExtraSums[i], row[width+j], options); err != nil {
				return fmt.Errorf("%s: %w", cellPosition{"row", line, name}, err)
			}
		}
		copy(block.Values[i*width:], row[:width])
	}
	block.Values = block.Values[:block.Len()*width]
	return nil
}

// infersExtraColumns reports whether every column without another role is an extra column.
func (o Options) infersExtraColumns() bool {
	return o.ExtraTerm != nil && len(o.Columns) > 0 && !o.IsSecondaryInput
}
