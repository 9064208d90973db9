package datasets

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
)

const (
	cifarArchiveName   = "cifar-10-binary.tar.gz"
	cifarTestBatchName = "test_batch.bin"
	cifarTrainPattern  = "data_batch_[1-5].bin"
	cifarClassCount    = 10
	// cifarBatchBytes is the size of a published batch, and the limit for a batch in an archive.
	cifarBatchBytes = 30_730_000
)

func isTrainingBatch(name string) bool {
	ok, _ := path.Match(cifarTrainPattern, name)
	return ok
}

// readCIFARSplit concatenates the batches with the given names. A record is a label byte and then one image.
func readCIFARSplit(files map[string][]byte, image matrix.ImageShape, names ...string) (Split, error) {
	var labels []int32
	pixels := matrix.Pixels{Cols: image.Size()}
	recordBytes := 1 + image.Size()
	for i, name := range names {
		file := files[name]
		if len(file) == 0 || len(file)%recordBytes != 0 {
			return Split{}, fmt.Errorf("%s is truncated or not in CIFAR-10's binary layout: "+
				"its %d bytes are not a multiple of %d", name, len(file), recordBytes)
		}
		pixels.Data = slices.Grow(pixels.Data, len(file)*(len(names)-i))
		for offset := 0; offset < len(file); offset += recordBytes {
			label := file[offset]
			if label >= cifarClassCount {
				return Split{}, fmt.Errorf("%s: record %d has label %d, and CIFAR-10's are 0 to 9",
					name, 1+offset/recordBytes, label)
			}
			labels = append(labels, int32(label))
			pixels.Data = append(pixels.Data, file[offset+1:offset+recordBytes]...)
		}
	}
	return Split{Rows: pixels, Labels: labels}, nil
}

// readCIFARBatches reads CIFAR-10's binary version from files, which maps the names of batches to their contents.
func readCIFARBatches(files map[string][]byte) (*Dataset, error) {
	image := matrix.ImageShape{Channels: 3, Height: 32, Width: 32}
	batches := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !isTrainingBatch(name) })
	if len(batches) == 0 || files[cifarTestBatchName] == nil {
		return nil, fmt.Errorf("CIFAR-10 needs %s and at least one of %s; its Python version has neither",
			cifarTestBatchName, cifarTrainPattern)
	}
	train, err := readCIFARSplit(files, image, batches...)
	if err != nil {
		return nil, err
	}
	test, err := readCIFARSplit(files, image, cifarTestBatchName)
	if err != nil {
		return nil, err
	}
	return newDataset(train, test, image), nil
}

// readCIFARArchive extracts the batches from the .tar.gz file and reads them.
func readCIFARArchive(archive []byte) (*Dataset, error) {
	wrapError := func(err error) error { return fmt.Errorf("%s is truncated or corrupt: %w", cifarArchiveName, err) }
	decompressed, err := gzip.NewReader(bytes.NewReader(archive))
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, wrapError(err)
	}
	files := map[string][]byte{}
	members := tar.NewReader(decompressed)
	for {
		member, err := members.Next()
		if errors.Is(err, io.EOF) {
			return readCIFARBatches(files)
		}
		if err != nil {
			return nil, wrapError(err)
		}
		name := path.Base(member.Name)
		if name != cifarTestBatchName && !isTrainingBatch(name) {
			continue
		}
		if member.Size > cifarBatchBytes {
			return nil, fmt.Errorf("%s: %s has %d bytes, more than a batch of CIFAR-10", cifarArchiveName, name, member.Size)
		}
		files[name] = make([]byte, member.Size)
		if _, err := io.ReadFull(members, files[name]); err != nil {
			return nil, wrapError(err)
		}
	}
}
