package datasets

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
)

const cifarChannelSize = 32 * 32

// encodeCIFARBatch returns a batch in which each image is pure green.
func encodeCIFARBatch(labels ...byte) (batch []byte) {
	dark := make([]byte, cifarChannelSize)
	bright := bytes.Repeat([]byte{255}, cifarChannelSize)
	for _, label := range labels {
		batch = slices.Concat(batch, []byte{label}, dark, bright, dark)
	}
	return batch
}

func encodeCIFARArchive(files map[string][]byte) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for name, file := range files {
		_ = w.WriteHeader(&tar.Header{Name: "cifar-10-batches-bin/" + name, Size: int64(len(file))})
		testutil.Must(w.Write(file))
	}
	_ = w.Close()
	return compressGzip(out.Bytes())
}

func TestRead_ReadsCIFARBatchesAndArchive(t *testing.T) {
	files := map[string][]byte{
		"data_batch_2.bin": encodeCIFARBatch(3),
		"data_batch_1.bin": encodeCIFARBatch(1, 2),
		"test_batch.bin":   encodeCIFARBatch(9),
		"readme.html":      {1},
	}
	d := testutil.Must(Read(files))
	row := make([]float32, 3*cifarChannelSize)
	d.Train.Rows.CopyRow(row, 2)
	assert.Equal(t, []int32{1, 2, 3}, d.Train.Labels)
	assert.Equal(t, []int32{9}, d.Test.Labels)
	assert.Equal(t, []float32{0, 1}, row[cifarChannelSize-1:][:2], "the last red and the first green value")
	assert.Equal(t, 3, d.Image.Channels)

	archive := encodeCIFARArchive(files)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }))
	defer server.Close()
	digest := fmt.Sprintf("%x", sha256.Sum256(archive))
	download := Download{URLs: []string{server.URL}, SHA256: digest, Size: len(archive), KeepCompressed: true, IdleTimeout: time.Minute}
	downloaded := testutil.Must(download.Fetch(t.Context()))
	assert.Equal(t, d, testutil.Must(Read(map[string][]byte{cifarArchiveName: downloaded})))
}

func TestRead_RejectsInvalidCIFARFiles(t *testing.T) {
	batch := encodeCIFARBatch(1)
	archive := encodeCIFARArchive(map[string][]byte{"data_batch_1.bin": batch, "test_batch.bin": batch})
	for _, c := range []struct {
		files    map[string][]byte
		expected string
	}{
		{map[string][]byte{"data_batch_1.bin": batch[:3000], "test_batch.bin": batch}, "data_batch_1.bin is truncated"},
		{map[string][]byte{"data_batch_1.bin": batch, "test_batch.bin": encodeCIFARBatch(1, 10)}, "record 2 has label 10"},
		{map[string][]byte{cifarArchiveName: archive[:90]}, "tar.gz is truncated"},
		{map[string][]byte{cifarArchiveName: []byte("<html>Not found</html>")},
			"tar.gz is truncated or corrupt: gzip: invalid header"},
		{map[string][]byte{cifarArchiveName: {}}, "tar.gz is truncated or corrupt: unexpected EOF"},
		{map[string][]byte{cifarArchiveName: encodeCIFARArchive(map[string][]byte{"test_batch": {1}})}, "its Python version"},
	} {
		_, err := Read(c.files)
		assert.ErrorContains(t, err, c.expected)
	}
}
