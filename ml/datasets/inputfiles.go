package datasets

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

// inputFiles holds the files of a dataset. main has the training rows. The validation and test files are nil if those splits
// are drawn from main.
type inputFiles struct{ main, validation, test *loadedFile }

// listPresent returns the files that are not nil.
func (f inputFiles) listPresent() []*loadedFile {
	return slices.DeleteFunc([]*loadedFile{f.main, f.validation, f.test}, func(file *loadedFile) bool { return file == nil })
}

// readFiles reads file and the other files that options names. It sets d.Description and d.Scaling.Origin.
func (d *Dataset) readFiles(ctx context.Context, file File, options Options) (files inputFiles, err error) {
	readOptions := options.Read
	if options.Labels.Path != "" {
		readOptions.Label = "" // The label column is in the labels file.
	}
	readFile := func(file File, key string, inferOrigins bool) (*loadedFile, error) {
		fileOptions := file.AdaptOptions(readOptions, key)
		loaded, err := loadFile(ctx, file.Path, fileOptions, &d.Scaling, inferOrigins)
		var summary formats.SummaryError
		if options.MissingStrategy != "drop" || !errors.As(err, &summary) || summary.FirstLine() == 0 {
			return loaded, err
		}
		// Summary rows are acceptable if all of them are dropped for a missing value or label.
		fileOptions.Summary = "keep"
		loaded, keepErr := loadFile(ctx, file.Path, fileOptions, &d.Scaling, inferOrigins)
		if keepErr != nil || loaded.hasCompleteRowFrom(summary.FirstLine()) {
			return nil, err
		}
		return loaded, nil
	}
	// Numbers that are not scaled, or are preprocessed first, keep an origin of 0.
	files.main, err = readFile(file, "path", options.Scale != "none" && len(options.Preprocess) == 0)
	if err != nil {
		return files, err
	}
	if err := files.main.checkOptions(options); err != nil {
		return files, err
	}
	if err := files.main.readLabels(options.Labels, options.Read, "labels"); err != nil {
		return files, err
	}
	schema := files.main.schema
	d.Description = newCustomDescription(schema, options)

	// The held-out files must have the columns, image shape and bit depth of the main file.
	readOptions.Columns = schema.Columns
	readOptions.ExtraColumns = schema.ExtraColumns
	readOptions.Image = schema.Image
	readOptions.BitDepth = schema.BitDepth
	readOptions.IsSecondaryInput = true
	readHeldOut := func(key string, rows, labels File) (*loadedFile, error) {
		if rows.Path == "" {
			return nil, nil
		}
		loaded, err := readFile(rows, key, false)
		if err != nil {
			return nil, err
		}
		if err := loaded.readLabels(labels, options.Read, key+"_labels"); err != nil {
			return nil, err
		}
		if len(files.main.IDs) == 0 {
			loaded.IDs = nil
		}
		return loaded, loaded.checkCompatible(files.main, key, options.Read)
	}
	files.validation, err = readHeldOut("validation", options.ValidationFile, options.ValidationLabels)
	if err != nil {
		return files, err
	}
	files.test, err = readHeldOut("test", options.Test, options.TestLabels)
	return files, err
}

// newCustomDescription returns the Description of a dataset whose main file has the given schema.
func newCustomDescription(schema formats.Schema, options Options) Description {
	description := Description{
		Image:          schema.Image,
		IsCustom:       true,
		OneFile:        options.Test.Path == "",
		ValidationFile: options.ValidationFile.Path != "",
		Columns:        schema.Columns,
		ExtraColumns:   schema.ExtraColumns,
		ID:             schema.ID,
		PixelMax:       options.Read.PixelMax,
	}
	if schema.BitDepth < formats.MaxBitDepth {
		description.BitDepth = schema.BitDepth
	}
	if schema.Kind == formats.Table {
		names := append([]string{schema.Label, schema.Group}, options.Read.Ignore...)
		description.Unused = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	}
	return description
}

// hasCompleteRowFrom reports whether a row on firstLine or later has every value and its label.
func (f *loadedFile) hasCompleteRowFrom(firstLine int32) bool {
	for row := len(f.lineNumbers) - 1; row >= 0 && f.lineNumbers[row] >= firstLine; row-- {
		if f.isComplete(row) {
			return true
		}
	}
	return false
}

// checkOptions returns an error if an option is set that does not apply to this kind of file.
func (f *loadedFile) checkOptions(options Options) error {
	read := options.Read
	namesColumns := read.ID+read.Group != "" || len(read.Ignore)+len(read.Columns) > 0 ||
		read.Label != "" && options.Labels.Path == ""
	isImage := f.schema.Image.Size() > 0
	switch {
	case f.schema.Kind != formats.Table && namesColumns:
		return fmt.Errorf("%s has no named columns, so label, id, group, ignore and columns do not apply; "+
			"an array's labels go in %s, and a directory's are its subdirectories",
			f.path, read.FormatSetting("labels", "FILE"))
	case isImage && options.Scale != "" && options.Scale != "none":
		return fmt.Errorf("%s holds images, whose pixels always run from 0 to 1; "+
			"leave scale out, or for an array set %s to read rows of numbers",
			f.path, read.FormatSetting("channels", "none"))
	case isImage && len(options.Preprocess) > 0:
		return fmt.Errorf("%s holds images, which cannot be preprocessed; leave preprocess out, or for an array set %s to read rows of numbers",
			f.path, read.FormatSetting("channels", "none"))
	case !isImage && (read.Image != matrix.ImageShape{} || read.PixelMax != 0):
		return fmt.Errorf("%s holds rows of numbers, so size, colour and pixel_max do not apply; "+
			"images are a directory, or an array of 3 or 4 dimensions", f.path)
	}
	return nil
}

// checkCompatible returns an error if f holds another kind of rows than main. key is the study key that gave f.
func (f *loadedFile) checkCompatible(main *loadedFile, key string, options formats.Options) error {
	switch {
	case f.schema.Width != main.schema.Width || f.schema.Image != main.schema.Image:
		return fmt.Errorf("%s has %s, and %s has %s; %s must name rows of the same kind",
			f.path, DescribeRows(f.schema), main.path, DescribeRows(main.schema), key)
	case len(f.schema.ExtraColumns) != len(main.schema.ExtraColumns):
		return NewExtraColumnsError(f.path, main.schema.ExtraColumns)
	case len(f.rowLabels) == 0 && len(main.rowLabels) > 0:
		return fmt.Errorf("%s has no labels, and %s has labels; "+
			"give it the same label column or subdirectories, set %s, or draw the split from the training rows with %s",
			f.path, main.path, options.FormatSetting(key+"_labels", "FILE"), options.FormatSetting(key, "0.2"))
	case len(f.rowLabels) > 0 && len(main.rowLabels) == 0:
		return fmt.Errorf("%s has labels, and %s has none; set %s", f.path, main.path, options.FormatSetting("labels", "FILE"))
	case len(f.IDs) == 0 && len(main.IDs) > 0 || len(f.Groups) == 0 && len(main.Groups) > 0:
		return fmt.Errorf("%s lacks the id or the group column that %s has; add it, or name it under ignore", f.path, main.path)
	}
	return nil
}

// NewExtraColumnsError returns the error for a file without column names, whose rows' totals need extraColumns.
func NewExtraColumnsError(path string, extraColumns []string) error {
	return fmt.Errorf("%s has no named columns, and normalize_total also sums columns that are not features, such as %q; "+
		"give a table or a 10x dataset with all columns of the training file", path, extraColumns[0])
}

// DescribeRows returns a phrase for messages, such as "rows of 13 numbers" or "grey images of 28×28".
func DescribeRows(schema formats.Schema) string {
	switch {
	case schema.Image.Size() == 0:
		return fmt.Sprintf("rows of %d numbers", schema.Width)
	case schema.Image.Channels == 1:
		return fmt.Sprintf("grey images of %d×%d", schema.Image.Height, schema.Image.Width)
	}
	return fmt.Sprintf("colour images of %d×%d", schema.Image.Height, schema.Image.Width)
}
