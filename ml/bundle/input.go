package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

// Input is a user's file, open for one pass. Close it after use.
type Input struct {
	*formats.Reader
	// SkipOutlierCheck stops Embed from reconstructing each row to detect outliers, which is half of its work.
	SkipOutlierCheck bool
	path             string
	warnings         []string
	// scaling converts the file's values to the model's input.
	scaling datasets.Scaling
	// requireUnitRange makes a scaled value outside [0, 1] an error.
	requireUnitRange bool
}

// Notices returns warnings about skipped data, imputed values and outliers. The list is complete once the input has been read.
func (in *Input) Notices() []string { return slices.Concat(in.Reader.Notices(), in.warnings) }

func (in *Input) addWarning(format string, args ...any) {
	in.warnings = append(in.warnings, in.path+": "+fmt.Sprintf(format, args...))
}

// OpenRows opens a file of rows in the format of the model's training data. A table's columns are matched by name unless
// options.Columns lists them, and images are resized to the model's shape. Missing values are imputed if the study imputed them.
// Otherwise they are an error unless options.Missing is set, in which case their rows get NaN embeddings.
func (b *Bundle) OpenRows(path string, options formats.Options) (*Input, error) {
	takesImages := b.Input.Image.Size() > 0
	options.Image = b.Input.Image
	options.PixelMax = cmp.Or(options.PixelMax, b.Input.PixelMax)
	options.BitDepth = b.Input.BitDepth
	if len(options.Columns) == 0 {
		options.Columns = b.Input.Columns
	}
	options.ExtraTerm = b.Model.Scaling.Preprocessing.GetExtraTerm()
	options.ExtraColumns = b.Input.ExtraColumns
	if !takesImages {
		options.Channels = "none"
	}
	options.Ignore = slices.Concat(options.Ignore, b.Input.Unused)
	options.AllowMissing = options.AllowMissing || len(b.Model.Scaling.Fill) > 0
	in, err := b.openInput(path, options)
	if err != nil {
		return nil, err
	}
	schema := in.Schema()
	if schema.Width != b.Width || schema.Image.Size() > 0 && schema.Image != options.Image {
		expected := formats.Schema{Width: b.Width, Image: options.Image}
		err := fmt.Errorf("%s has %s, and the model takes %s", path, datasets.DescribeRows(schema), datasets.DescribeRows(expected))
		return nil, errors.Join(err, in.Close())
	}
	if len(schema.ExtraColumns) != len(b.Input.ExtraColumns) {
		return nil, errors.Join(datasets.NewExtraColumnsError(path, b.Input.ExtraColumns), in.Close())
	}
	in.scaling = b.Model.Scaling
	if takesImages && schema.Image.Size() == 0 { // The file holds flattened images.
		in.scaling = datasets.Scaling{Scale: slices.Repeat([]float64{cmp.Or(options.PixelMax, 1)}, b.Width)}
		in.requireUnitRange = true
	} else if (len(schema.Columns) > 0) != (len(b.Input.Columns) > 0) {
		in.addWarning("its columns are matched by position, because either it or the training file has no column names")
	}
	return in, nil
}

// OpenEmbeddings opens a file of embeddings: an array, a table with the columns z1, z2 and so on, or a table with one
// column for each latent dimension.
func (b *Bundle) OpenEmbeddings(path string, options formats.Options) (*Input, error) {
	options.Channels = "none"
	withColumnNames := options
	if len(options.Columns) == 0 {
		withColumnNames.Columns = b.EmbeddingColumns()
	}
	in, err := b.openInput(path, withColumnNames)
	if err != nil {
		in, err = b.openInput(path, options)
		if err != nil {
			return nil, err
		}
	}
	if width := in.Schema().Width; width != b.Model.Latent {
		err := fmt.Errorf("%s has rows of %d numbers, and the model's embeddings have %d; "+
			"in a table with other columns, name them z1, z2 and so on", path, width, b.Model.Latent)
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

// openInput reads IDs from the column options.ID, which must exist. If options.ID is empty, it uses the training file's ID column
// when the file has that column.
func (b *Bundle) openInput(path string, options formats.Options) (*Input, error) {
	requestedID := options.ID
	options.ID = cmp.Or(options.ID, b.Input.ID)
	options.IsSecondaryInput = true
	options.AllowFloat32 = true
	r, err := formats.Open(path, options)
	if err != nil {
		return nil, err
	}
	if requestedID != "" && r.Schema().ID == "" {
		return nil, errors.Join(fmt.Errorf("%s has no column %q for ids", path, requestedID), r.Close())
	}
	return &Input{Reader: r, path: path}, nil
}

// batch holds consecutive scaled rows of an input.
type batch struct {
	rows  matrix.Rows
	ids   []string
	lines []int32 // Each row's position in the file, for formatPosition.
	// incompleteRows lists the indices of rows with a missing value that was not imputed. Those rows are set to zero.
	incompleteRows []int
}

// anyBatchSize is a minValueCount with which forEachBatch visits each block as soon as it is read.
const anyBatchSize = 0

// forEachBatch calls visit with the input's rows in order. Every batch but the last has at least minValueCount values.
// A batch is valid only during the call.
func (in *Input) forEachBatch(ctx context.Context, minValueCount int, visit func(batch) error) error {
	width := in.Schema().Width
	points, pixels := matrix.Dense{Cols: width}, matrix.Pixels{Cols: width}
	var missingValueCount, incompleteRowCount, zeroRowCount int
	var b batch
	for atEOF := false; !atEOF; {
		block, err := in.Next()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		atEOF = errors.Is(err, io.EOF)
		if err != nil && !atEOF {
			return err
		}
		if err := in.scaling.Preprocessing.CheckValues(block, in.Schema(), in.path); err != nil {
			return err
		}
		blockStart := len(points.Data)
		points.Data = datasets.AppendRelativeToOrigin(points.Data, block.Values, in.scaling)
		points.Data = datasets.AppendRelativeToOrigin(points.Data, block.Float32s, in.scaling)
		zeroRowCount += in.scaling.Preprocessing.Apply(matrix.Dense{Cols: width, Data: points.Data[blockStart:]}, block.ExtraSums)
		pixels.Data = append(pixels.Data, block.Pixels...)
		b.ids = append(b.ids, block.IDs...)
		b.lines = append(b.lines, block.Lines...)
		if len(b.lines) == 0 || !atEOF && len(b.lines)*width < minValueCount {
			continue
		}
		b.rows = pixels
		if len(points.Data) > 0 {
			missingCount, err := in.scaleBatch(points, &b)
			if err != nil {
				return err
			}
			b.rows = points
			missingValueCount += missingCount
			incompleteRowCount += len(b.incompleteRows)
		}
		if err := visit(b); err != nil {
			return err
		}
		points.Data, pixels.Data = points.Data[:0], pixels.Data[:0]
		b = batch{ids: b.ids[:0], lines: b.lines[:0]}
	}
	if zeroRowCount > 0 {
		in.addWarning("%s", datasets.DescribeZeroRows(zeroRowCount))
	}
	if incompleteRowCount > 0 {
		in.addWarning("%d rows have a missing value, so their results are NaN", incompleteRowCount)
	} else if missingValueCount > 0 {
		in.addWarning("%d missing values are filled in, as in training", missingValueCount)
	}
	return nil
}

// scaleBatch scales points in place, sets b.incompleteRows, and returns the number of missing values.
func (in *Input) scaleBatch(points matrix.Dense, b *batch) (missingCount int, err error) {
	missingCount = in.scaling.Apply(points)
	if missingCount > 0 {
		for i := range points.Len() {
			if slices.ContainsFunc(points.Row(i), func(v float32) bool { return math.IsNaN(float64(v)) }) {
				b.incompleteRows = append(b.incompleteRows, i)
				clear(points.Row(i))
			}
		}
	}
	if !in.requireUnitRange {
		return missingCount, nil
	}
	if index := slices.IndexFunc(points.Data, func(v float32) bool { return v < 0 || v > 1 }); index >= 0 {
		pixelMax := in.scaling.Scale[0]
		return 0, fmt.Errorf("%s: the model takes images, and has to read the value %g as a pixel from 0 to %g; "+
			"give the value of white with --pixel-max",
			in.formatPosition(b.lines[index/points.Cols]), float64(points.Data[index])*pixelMax, pixelMax)
	}
	return missingCount, nil
}

// formatPosition returns the input's path and a row's position in it, for messages.
func (in *Input) formatPosition(line int32) string {
	return datasets.File{Path: in.path}.FormatPosition(line)
}
