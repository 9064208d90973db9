package datasets

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

// The steps of Preprocessing. They compute what scanpy's functions of the same names do by default.
const (
	// NormalizeTotal multiplies each row by the factor that makes its total TargetSum. A row of zeros stays one.
	NormalizeTotal = "normalize_total"
	// Log1p replaces each value x by ln(1 + x).
	Log1p = "log1p"
)

// Preprocessing transforms rows of non-negative values before they are scaled. Missing values stay missing, and count
// in no total. The zero value is the identity.
type Preprocessing struct {
	// Steps are applied in order. Each occurs at most once.
	Steps []string `json:"steps"`
	// TargetSum is the median of the training rows' nonzero totals, if Steps has NormalizeTotal.
	TargetSum float64 `json:"target_sum,omitempty"`
}

// String returns the steps as a study file lists them.
func (p Preprocessing) String() string { return "[" + strings.Join(p.Steps, ", ") + "]" }

// IsIdentity reports whether there are no steps.
func (p Preprocessing) IsIdentity() bool { return len(p.Steps) == 0 }

func (p Preprocessing) validate() error {
	for i, step := range p.Steps {
		if step != NormalizeTotal && step != Log1p || slices.Contains(p.Steps[:i], step) {
			return fmt.Errorf("preprocess %s is not allowed; choose from %s and %s, each at most once", p, NormalizeTotal, Log1p)
		}
	}
	return nil
}

func (p Preprocessing) endsWithLog1p() bool {
	return len(p.Steps) > 0 && p.Steps[len(p.Steps)-1] == Log1p
}

// GetExtraTerm returns formats.Options.ExtraTerm: the steps before NormalizeTotal, or nil without that step.
func (p Preprocessing) GetExtraTerm() func(float64) float64 {
	switch slices.Index(p.Steps, NormalizeTotal) {
	case -1:
		return nil
	case 0:
		return func(value float64) float64 { return value }
	}
	return math.Log1p
}

// CheckValues returns an error if p has steps and a block has a negative value. schema describes the block, and path its file.
func (p Preprocessing) CheckValues(block formats.Block, schema formats.Schema, path string) error {
	if p.IsIdentity() {
		return nil
	}
	index, value := findNegative(block.Values)
	if index < 0 {
		index, value = findNegative(block.Float32s)
	}
	if index < 0 {
		return nil
	}
	return fmt.Errorf("%s, %s: %g is negative, and preprocess %s takes counts or other values from 0; "+
		"data that is already centred or scaled cannot be preprocessed",
		File{Path: path}.FormatPosition(block.Lines[index/schema.Width]), formatColumnName(schema.Columns, index%schema.Width), value, p)
}

// findNegative returns the first negative value and its index, which is -1 if there is none.
func findNegative[T float32 | float64](values []T) (int, float64) {
	for i, value := range values {
		if value < 0 {
			return i, float64(value)
		}
	}
	return -1, 0
}

// Apply transforms rows in place, and returns the number of rows that NormalizeTotal skipped for a total of 0. extraSums
// is formats.Block.ExtraSums for each row, or empty.
func (p Preprocessing) Apply(rows matrix.Dense, extraSums []float64) (zeroRowCount int) {
	for _, step := range p.Steps {
		zeroRowCount += p.applyStep(step, rows, extraSums)
	}
	return zeroRowCount
}

func (p Preprocessing) applyStep(step string, rows matrix.Dense, extraSums []float64) (zeroRowCount int) {
	if step == Log1p {
		for i, value := range rows.Data {
			if value != 0 {
				rows.Data[i] = float32(math.Log1p(float64(value)))
			}
		}
		return 0
	}
	for i, total := range computeTotals(rows, extraSums) {
		if total == 0 {
			zeroRowCount++
			continue
		}
		row := rows.Row(i)
		factor := p.TargetSum / total
		for j, value := range row {
			row[j] = float32(float64(value) * factor)
		}
	}
	return zeroRowCount
}

func computeTotals(rows matrix.Dense, extraSums []float64) []float64 {
	totals := make([]float64, rows.Len())
	for i := range totals {
		total := getOrDefault(extraSums, i, 0)
		for _, value := range rows.Row(i) {
			if value == value { // not NaN
				total += float64(value)
			}
		}
		totals[i] = total
	}
	return totals
}

// Undo inverts a last step of Log1p in place. NormalizeTotal has no inverse, since it discards each row's total.
func (p Preprocessing) Undo(values []float64) {
	if !p.endsWithLog1p() {
		return
	}
	for i, value := range values {
		values[i] = math.Expm1(value)
	}
}

// ComputeConversion relates p to target, which has the same steps and may have another TargetSum. A result x of p
// corresponds to the result ratio·x of target or, if isLogarithmic is true, to ln(1 + ratio·(eˣ − 1)).
func (p Preprocessing) ComputeConversion(target Preprocessing) (ratio float64, isLogarithmic bool) {
	if p.TargetSum == 0 || target.TargetSum == 0 {
		return 1, false
	}
	return target.TargetSum / p.TargetSum, p.endsWithLog1p()
}

// convertValues returns the results of target that correspond to values, which are results of p. errorFactor bounds the
// growth of their rounding errors.
func (p Preprocessing) convertValues(values []float64, target Preprocessing) (converted []float64, errorFactor float64) {
	ratio, isLogarithmic := p.ComputeConversion(target)
	if ratio == 1 {
		return values, 1
	}
	for _, value := range values {
		if isLogarithmic {
			converted = append(converted, math.Log1p(ratio*math.Expm1(value)))
		} else {
			converted = append(converted, ratio*value)
		}
	}
	return converted, 2 * max(ratio, 1/ratio)
}

// CheckSameSteps returns an error unless a model that was trained after the preprocessing trained can take the results of p.
func (p Preprocessing) CheckSameSteps(trained Preprocessing) error {
	if slices.Equal(p.Steps, trained.Steps) {
		return nil
	}
	return fmt.Errorf("the network was trained with preprocess %s, and this study has %s; give both the same steps", trained, p)
}

// fitAndApplyPreprocessing transforms each split, and sets TargetSum from the training rows.
func (d *Dataset) fitAndApplyPreprocessing() (warnings []string, _ error) {
	p := &d.Scaling.Preprocessing
	zeroRowCount := 0
	for _, step := range p.Steps {
		if step == NormalizeTotal {
			totals := computeTotals(d.Train.Rows.(matrix.Dense), d.Train.extraSums)
			totals = slices.DeleteFunc(totals, func(total float64) bool { return total == 0 })
			if len(totals) == 0 {
				return nil, errors.New("every training row has a total of 0, so normalize_total has no target sum")
			}
			p.TargetSum = sortAndFindMedian(totals)
		}
		for _, s := range d.Splits() {
			zeroRowCount += p.applyStep(step, s.Rows.(matrix.Dense), s.extraSums)
		}
	}
	if zeroRowCount > 0 {
		warnings = append(warnings, DescribeZeroRows(zeroRowCount))
	}
	return warnings, nil
}

// DescribeZeroRows returns the warning for rows that NormalizeTotal skipped.
func DescribeZeroRows(rowCount int) string {
	return fmt.Sprintf("normalize_total leaves %s with a total of 0 as zeros", english.Plural(rowCount, "row", ""))
}
