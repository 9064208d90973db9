package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"
)

// maxFileBytes limits the decompressed size of one input file. MNIST's largest file has 47 MB, and VGG16's weights 553 MB.
const maxFileBytes = 1 << 30

const gzipMagic = "\x1f\x8b"

var errFileTooLarge = errors.New("its uncompressed size is over 1 GiB, the limit for an input file")

// ReadFile returns the contents of the input file at path, such as a model or pretrained weights. Its errors omit path.
func ReadFile(path string) ([]byte, error) {
	return readFile(path, false /* decompress */, 0 /* sizeHint */)
}

// readFile reads the file at path. If decompress is set and the file starts with gzipMagic, it returns the
// decompressed contents, for which it preallocates sizeHint bytes. The file's extension is ignored, because some browsers
// decompress a .gz download and keep its name.
func readFile(path string, decompress bool, sizeHint int) ([]byte, error) {
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFileBytes {
		return nil, errFileTooLarge
	}
	buffered := bufio.NewReader(file)
	var contents io.Reader = buffered
	if magic, _ := buffered.Peek(len(gzipMagic)); decompress && string(magic) == gzipMagic {
		contents, err = gzip.NewReader(buffered)
	} else {
		sizeHint = int(info.Size())
	}
	data := bytes.NewBuffer(make([]byte, 0, sizeHint+bytes.MinRead))
	if err == nil {
		_, err = data.ReadFrom(io.LimitReader(contents, maxFileBytes+1))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the gzip file is truncated; download or copy it again")
	case data.Len() > maxFileBytes:
		return nil, errFileTooLarge
	}
	return data.Bytes(), err
}
