package datasets

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

// Options configures Load.
type Options struct {
	// Read applies to every file.
	Read formats.Options
	// Test holds the test rows. Without it, TestFraction of the main file's rows are drawn; 0 means 0.2.
	Test         File
	TestFraction float64
	// ValidationFile holds the validation rows. If it is set, Validation has no effect.
	ValidationFile File
	// Labels, ValidationLabels and TestLabels hold labels for files that have none.
	Labels, ValidationLabels, TestLabels File
	// Limit, Validation and Seed are the limit, fraction and seed of Dataset.HoldOut. Seed also draws the test rows.
	Limit      int
	Validation float64
	Seed       int
	// Unstratified splits without regard to classes.
	Unstratified bool
	// Preprocess lists the steps of Preprocessing.
	Preprocess []string
	// Scale is standard, minmax or none. Without it, points are standardised and images are left as they are.
	Scale string
	// MissingStrategy is mean, median, zero or drop. Without it a missing value is an error.
	MissingStrategy string
}

// Load reads, splits and scales a table, an array or a directory of images. warnings reports everything that it omitted
// or changed. The preprocessing, the scaling and the fill values are fitted on the training rows only.
func Load(ctx context.Context, file File, options Options) (_ *Dataset, warnings []string, err error) {
	if !slices.Contains([]string{"", "standard", "minmax", "none"}, options.Scale) {
		return nil, nil, fmt.Errorf("scale %q is not allowed; choose from standard, minmax, none", options.Scale)
	}
	if !slices.Contains([]string{"", "mean", "median", "zero", "drop"}, options.MissingStrategy) {
		return nil, nil, fmt.Errorf("missing %q is not allowed; choose from mean, median, zero, drop", options.MissingStrategy)
	}
	options.Read.AllowMissing = options.MissingStrategy != ""
	d := &Dataset{}
	d.Scaling.Preprocessing.Steps = options.Preprocess
	if err := d.Scaling.Preprocessing.validate(); err != nil {
		return nil, nil, err
	}
	options.Read.ExtraTerm = d.Scaling.Preprocessing.GetExtraTerm()
	files, err := d.readFiles(ctx, file, options)
	if err != nil {
		return nil, nil, err
	}
	d.Classes = assignClassIndices(files.listPresent()...)
	if err := d.splitRows(files, options); err != nil {
		return nil, nil, err
	}
	for _, loaded := range files.listPresent() {
		warnings = append(warnings, loaded.warnings...)
	}
	unlabelledWarnings, err := d.checkLabelled(options.Read)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	warnings = slices.Concat(warnings, unlabelledWarnings, warnOfSimilarClasses(d.Classes), d.warnOfSplitMismatches())
	if d.Image.Size() > 0 {
		return d, warnings, nil
	}
	preprocessingWarnings, err := d.fitAndApplyPreprocessing()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	warnings = append(warnings, preprocessingWarnings...)
	filledCount, err := d.fitAndApplyScaling(cmp.Or(options.Scale, "standard"), options.MissingStrategy)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	if filledCount > 0 {
		warnings = append(warnings, fmt.Sprintf("%d missing values are filled in (missing: %s)", filledCount, options.MissingStrategy))
	}
	return d, warnings, nil
}

// fitAndApplyScaling fits the scaling and applies it. It returns the number of values that it filled in.
func (d *Dataset) fitAndApplyScaling(scale, missingStrategy string) (filledCount int, err error) {
	if err := d.fitScaling(scale, missingStrategy); err != nil {
		return 0, err
	}
	for _, s := range d.Splits() {
		rows := s.Rows.(matrix.Dense)
		filledCount += d.Scaling.Apply(rows)
		const maxMagnitude = 1e15 // Distances are sums of squares in float32, which larger values would overflow.
		index := slices.IndexFunc(rows.Data, func(v float32) bool { return !(v > -maxMagnitude && v < maxMagnitude) })
		if index >= 0 {
			advice := "correct the value"
			if scale == "none" {
				advice += ", or set `scale: standard`"
			}
			return 0, fmt.Errorf("%s of %s row %d is %.3g after scaling, too large to compute with; %s",
				formatColumnName(d.Columns, index%rows.Cols), s.Name, s.SourceIndices[index/rows.Cols]+1, rows.Data[index], advice)
		}
	}
	isOutsideUnitRange := func(v float32) bool { return v < 0 || v > 1 }
	d.Bounded = scale == "minmax" || !slices.ContainsFunc(d.Train.Rows.(matrix.Dense).Data, isOutsideUnitRange)
	return filledCount, nil
}
