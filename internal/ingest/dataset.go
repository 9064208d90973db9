// Package ingest reads and validates the local files that a study names, and converts them to the blobs that a client
// uploads. Datasets and constraints that differ only in their file format give the same blob, and so share their results.
package ingest

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/step"
)

// CustomDataset is a user's dataset after reading, splitting and scaling.
type CustomDataset struct {
	// Blob is the dataset in its stored format.
	Blob []byte
	// Metadata is the description that goes into the plan.
	Metadata step.Dataset
	// Summary states the file's name and its numbers of rows, features and classes.
	Summary string
	// MaxPixelValue is the largest training pixel value, from 0 to 255, if the file is an array of images.
	MaxPixelValue int
	// HasCounts is true if the rows are not preprocessed, and look like counts.
	HasCounts bool
	// Warnings describes everything that was dropped or changed.
	Warnings []string
}

// minUnlabelledValidationRows is the smallest validation split on which trials without labels can be ranked.
const minUnlabelledValidationRows = 3

// ErrSmallValidation is wrapped by the error for a validation split that is too small to select a trial without labels.
var ErrSmallValidation = fmt.Errorf("selecting a trial without labels requires %d", minUnlabelledValidationRows)

// ReadCustomDataset reads the files that spec names. An invalid file or option gives a config.InputError.
func ReadCustomDataset(ctx context.Context, spec config.Dataset) (CustomDataset, error) {
	return ReadCustomDatasetWithFormatter(ctx, spec, nil)
}

// ReadCustomDatasetWithFormatter is ReadCustomDataset for a command whose messages must suggest flags instead of study keys.
// formatSetting(key, value) returns the flag that corresponds to a study key and its value.
func ReadCustomDatasetWithFormatter(
	ctx context.Context, spec config.Dataset, formatSetting func(key, value string) string,
) (CustomDataset, error) {
	restoreGCPercent := lowerGCPercent()
	defer restoreGCPercent()
	file := datasets.ParseFile(spec.Path)
	options := newLoadOptions(spec, formatSetting)
	set, warnings, err := datasets.Load(ctx, file, options)
	if ctx.Err() != nil {
		return CustomDataset{}, ctx.Err()
	}
	if err != nil {
		return CustomDataset{}, config.BadInput("%w", err)
	}
	trainCount, validationCount, testCount := set.Train.Rows.Len(), set.Validation.Rows.Len(), set.Test.Rows.Len()
	labelled := len(set.Classes) > 0
	if !labelled && validationCount > 0 && validationCount < minUnlabelledValidationRows {
		return CustomDataset{}, config.BadInput("%s: validation holds out %d rows, and %w; raise it, or set %s",
			file.Path, validationCount, ErrSmallValidation, options.Read.FormatSetting("validation", "0"))
	}
	sampledCount := trainCount // The rows that spec.Limit applies to.
	if !set.ValidationFile {
		sampledCount += validationCount
	}
	isTruncated := spec.Limit == sampledCount && set.OmittedCount != 0
	dataset := CustomDataset{Warnings: warnings, HasCounts: hasCounts(set)}
	dataset.Metadata = step.Dataset{
		Name: filepath.Base(file.Path), IsComplete: !isTruncated, DuplicateTestRowCount: set.CountDuplicateTestRows(),
		Rows: trainCount, Width: set.Train.Rows.Width(), Labelled: labelled,
		Channels: set.Image.Channels, ShorterSide: min(set.Image.Height, set.Image.Width),
	}
	dataset.Summary = fmt.Sprintf("%s: %d %s", dataset.Metadata.Name, trainCount+validationCount+testCount,
		datasets.DescribeRows(formats.Schema{Width: dataset.Metadata.Width, Image: set.Image}))
	if labelled {
		dataset.Summary += fmt.Sprintf(" in %d classes", len(set.Classes))
	}
	if pixels, ok := set.Train.Rows.(matrix.Pixels); ok && set.ID == "" {
		dataset.MaxPixelValue = int(slices.Max(pixels.Data))
	}
	if duplicateCount := dataset.Metadata.DuplicateTestRowCount; duplicateCount > 0 {
		dataset.Warnings = append(dataset.Warnings,
			fmt.Sprintf("%d of %d test rows also occur among the training rows, which inflates the test scores", duplicateCount, testCount))
	}
	debug.FreeOSMemory() // Release the parser's buffers before the blob is allocated, to lower peak memory.
	dataset.Blob, err = set.Marshal()
	return dataset, err
}

// hasCounts reports whether the first training rows have several columns, and only non-negative integers of which some exceed 1.
func hasCounts(set *datasets.Dataset) bool {
	const sampleRowCount, maxRoundingError = 200, 0.01
	rows, isDense := set.Train.Rows.(matrix.Dense)
	if !isDense || rows.Cols < 2 || !set.Scaling.Preprocessing.IsIdentity() {
		return false
	}
	values := set.Scaling.Undo(nil, rows.Slice(0, min(rows.Len(), sampleRowCount)))
	isNotCount := func(value float64) bool { return math.Abs(value-max(0, math.Round(value))) > maxRoundingError }
	return !slices.ContainsFunc(values, isNotCount) && math.Round(slices.Max(values)) > 1
}

func newLoadOptions(spec config.Dataset, formatSetting func(key, value string) string) datasets.Options {
	custom := spec.Custom
	return datasets.Options{
		Read: formats.Options{
			Label: custom.Label, ID: custom.ID, Group: custom.Group, Ignore: custom.Ignore, Columns: custom.Columns, Summary: custom.Summary,
			Delimiter: custom.Delimiter, Decimal: custom.Decimal, Header: custom.Header, Encoding: custom.Encoding,
			Channels: custom.Channels, PixelMax: custom.PixelMax, ClassLevel: custom.ClassLevel,
			Image:            matrix.ImageShape{Channels: custom.Colours, Height: custom.Height, Width: custom.Width},
			SettingFormatter: formatSetting,
		},
		Labels:         datasets.ParseFile(custom.Labels),
		ValidationFile: datasets.ParseFile(custom.ValidationPath), ValidationLabels: datasets.ParseFile(custom.ValidationLabels),
		Test: datasets.ParseFile(custom.Test), TestLabels: datasets.ParseFile(custom.TestLabels), TestFraction: custom.TestShare,
		Limit: spec.Limit, Validation: spec.Validation, Seed: spec.Seed,
		Unstratified: custom.Unstratified, Preprocess: custom.Preprocess, Scale: custom.Scale, MissingStrategy: custom.Missing,
	}
}
