// Package datasets builds the training, validation and test splits of a dataset.
//
// There are three sources. [Load] reads a user's files through package formats, splits the rows and scales them. [Read]
// parses MNIST-style and CIFAR-10 files, which [Download] fetches. [Generate] draws synthetic points. The last two have
// no validation rows until [Dataset.HoldOut] is called. [Dataset.Marshal] encodes the result for the store.
package datasets

import (
	"github.com/isosweep/isosweep/ml/labels"
	"github.com/isosweep/isosweep/ml/matrix"
)

// Split is one part of a dataset, with its rows in the order of their file.
type Split struct {
	// Rows is a matrix.Pixels for images, and else a matrix.Dense.
	Rows matrix.Rows
	// Labels holds each row's class index, or labels.None for an unlabelled row. It is empty if the dataset has no labels.
	Labels []int32
	// SourceIndices holds each row's zero-based index in its file.
	SourceIndices []int32
	// IDs and Groups are empty unless the file has them.
	IDs, Groups []string
	// Chart holds each row's two coordinates on a generated surface when that is unrolled flat, which preserves
	// distances along it. Chart has no rows for other datasets.
	Chart matrix.Dense
	// extraSums holds each row's formats.Block.ExtraSums while Load runs.
	extraSums []float64
}

// Dataset holds three splits. Validation may have no rows.
type Dataset struct {
	Train, Validation, Test Split
	// Scaling has been applied to the rows.
	Scaling Scaling
	Description
}

// Description holds the metadata of a dataset. Its JSON is part of the stored dataset, and so of its digest.
type Description struct {
	// Image is the shape of a row as an image, or zero if rows are points.
	Image matrix.ImageShape `json:"image,omitzero"`
	// IsCustom is true if the rows come from a user's files. OneFile is true if the test rows were drawn from the
	// training file.
	IsCustom bool `json:"own,omitempty"`
	OneFile  bool `json:"one_file,omitempty"`
	// ValidationFile is true if the validation rows come from a separate file.
	ValidationFile bool `json:"validation_file,omitempty"`
	// Columns names a table's numeric columns, and ID the column of ids. Unused lists the other columns.
	Columns []string `json:"columns,omitempty"`
	ID      string   `json:"id,omitempty"`
	Unused  []string `json:"unused,omitempty"`
	// ExtraColumns names the columns that count in a row's total for NormalizeTotal, and are not in Columns.
	ExtraColumns []string `json:"extra_columns,omitempty"`
	// Classes holds the name of each class index.
	Classes []string `json:"classes,omitempty"`
	// PixelMax is the value of white, if the user gave one.
	PixelMax float64 `json:"pixel_max,omitempty"`
	// BitDepth is the number of bits that 16-bit image files were found to use, if that is under 16.
	BitDepth int `json:"bit_depth,omitempty"`
	// Bounded is true if the rows are not images and the training rows lie in [0, 1], as pixels do.
	Bounded bool `json:"bounded,omitempty"`
	// OmittedCount counts the rows of the files that are in no split.
	OmittedCount int `json:"omitted,omitempty"`
}

// ClassName returns the name of the class with index label, or "" for labels.None.
func (d Description) ClassName(label int32) string {
	if label == labels.None {
		return ""
	}
	return d.Classes[label]
}

// HasSeparateFile reports whether the split with this name was read from another file than the training rows.
func (d Description) HasSeparateFile(split string) bool {
	return split == "test" && !d.OneFile || split == "validation" && d.ValidationFile
}

// NamedSplit is a split with its name: train, validation or test.
type NamedSplit struct {
	Name string
	*Split
}

// Splits returns the training, validation and test split, in that order.
func (d *Dataset) Splits() []NamedSplit {
	return []NamedSplit{{"train", &d.Train}, {"validation", &d.Validation}, {"test", &d.Test}}
}

// newDataset returns a dataset with an empty validation split. It sets SourceIndices in train and test.
func newDataset(train, test Split, image matrix.ImageShape) *Dataset {
	d := &Dataset{Train: train, Test: test, Image: image}
	for _, s := range []*Split{&d.Train, &d.Test} {
		s.Chart.Cols = 2
		s.SourceIndices = listRowIndices(s.Rows.Len())
	}
	d.Validation = d.Train.selectSubset(nil)
	return d
}

// listRowIndices returns 0, ..., rowCount-1.
func listRowIndices(rowCount int) (indices []int32) {
	for i := range rowCount {
		indices = append(indices, int32(i))
	}
	return indices
}

// Read parses a published dataset from files, which maps file names to contents. The names select the format: CIFAR-10's
// archive or batches, or else the four IDX files of MNIST.
func Read(files map[string][]byte) (*Dataset, error) {
	if archive, ok := files[cifarArchiveName]; ok {
		return readCIFARArchive(archive)
	}
	if _, ok := files[cifarTestBatchName]; ok {
		return readCIFARBatches(files)
	}
	return readMNIST(files)
}
