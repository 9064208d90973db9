// Package fashionsample embeds the first 6,000 training and 1,000 test images of Fashion-MNIST
// (Xiao, Rasul and Vollgraf, 2017). They are © Zalando SE, under the MIT licence in this directory.
package fashionsample

import (
	"compress/gzip"
	"embed"
	"io"
)

//go:embed *.gz
var compressedFiles embed.FS

// ReadFile returns the decompressed IDX file with the given name, such as "train-images-idx3-ubyte".
func ReadFile(name string) ([]byte, error) {
	file, err := compressedFiles.Open(name + ".gz")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decompressed, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(decompressed)
}
