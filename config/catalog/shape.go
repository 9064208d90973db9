package catalog

import (
	"cmp"
	"maps"
	"math/bits"
)

// DataShape describes a dataset, as far as it is known before any step runs.
type DataShape struct {
	// Rows is the number of training rows.
	Rows int `json:"train_rows"`
	// Width is the number of values in a row.
	Width int `json:"width"`
	// Channels is 0 if the rows are not images.
	Channels int `json:"channels"`
	// ShorterSide is the shorter side, in pixels, of images that are not square. Otherwise it is 0.
	ShorterSide int  `json:"side,omitempty"`
	Labelled    bool `json:"labelled"`
}

func (s DataShape) countPixels() int { return s.Width / max(s.Channels, 1) }

// countDownsamplingLevels returns floor(log2) of the shorter side of an image, or 0 if the rows are not images.
func (s DataShape) countDownsamplingLevels() int {
	if s.Channels == 0 {
		return 0
	}
	squareSideBits := (bits.Len(uint(s.countPixels())) + 1) / 2 // The bit length of the square root.
	return cmp.Or(bits.Len(uint(s.ShorterSide)), squareSideBits) - 1
}

// InferShape returns the shape of the dataset in files from their sizes. It assumes that the files are valid.
// isComplete reports whether files is the whole published dataset.
func (s DatasetSource) InferShape(files map[string]File) (shape DataShape, isComplete bool) {
	const labelsHeaderBytes, imagesHeaderBytes = 8, 16 // In the IDX format.
	shape = s.Shape
	if labels, ok := files[TrainLabels]; ok {
		shape.Rows = max(1, labels.Size-labelsHeaderBytes)
		shape.Width = max(1, (files[TrainImages].Size-imagesHeaderBytes)/shape.Rows)
	}
	testBatch, isUnpackedCIFAR := files[CIFARTest]
	if !isUnpackedCIFAR {
		return shape, maps.Equal(files, s.Files)
	}
	// Only the digest of CIFAR-10's archive is published, so unpacked batches count as complete if their sizes match.
	totalBytes := 0
	for _, file := range files {
		totalBytes += file.Size
	}
	trainingBytes := totalBytes - testBatch.Size
	recordBytes := shape.Width + 1 // A record has a label byte before its pixels.
	shape.Rows = max(1, trainingBytes/recordBytes)
	return shape, shape == s.Shape && testBatch.Size == 10_000*recordBytes
}
