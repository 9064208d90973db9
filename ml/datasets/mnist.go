package datasets

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

// readMNIST reads a dataset in MNIST's layout. files maps the standard names of its four IDX files to their
// uncompressed contents.
func readMNIST(files map[string][]byte) (*Dataset, error) {
	train, shape, err := readIDXPair(files, "train")
	if err != nil {
		return nil, err
	}
	test, testShape, err := readIDXPair(files, "t10k")
	if err != nil {
		return nil, err
	}
	if !slices.Equal(shape, testShape) {
		return nil, fmt.Errorf("the training images have shape %v and the test images %v", shape, testShape)
	}
	return newDataset(train, test, matrix.ImageShape{Channels: 1, Height: shape[0], Width: shape[1]}), nil
}

// readIDXPair reads the images and labels whose file names start with prefix, and returns the images' height and width too.
func readIDXPair(files map[string][]byte, prefix string) (Split, []int, error) {
	imagesName := prefix + "-images-idx3-ubyte"
	labelsName := prefix + "-labels-idx1-ubyte"
	images, err := formats.ParseIDX(files[imagesName], 3)
	if err != nil {
		return Split{}, nil, fmt.Errorf("%s: %w", imagesName, err)
	}
	labels, err := formats.ParseIDX(files[labelsName], 1)
	if err != nil {
		return Split{}, nil, fmt.Errorf("%s: %w", labelsName, err)
	}
	if images.Dims[0] != labels.Dims[0] {
		return Split{}, nil, fmt.Errorf("%s has %d images, but %s has %d labels",
			imagesName, images.Dims[0], labelsName, labels.Dims[0])
	}
	s := Split{Rows: matrix.Pixels{Cols: images.Dims[1] * images.Dims[2], Data: images.Data}}
	for _, label := range labels.Data {
		s.Labels = append(s.Labels, int32(label))
	}
	return s, images.Dims[1:], nil
}
