package datasets

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

// encodeIndexedMNIST returns IDX files with 200 training and 200 test images. Each image has one pixel, whose value is
// the image's index. The three labels in classes have 20, 60 and 120 images.
func encodeIndexedMNIST(classes [3]byte) map[string][]byte {
	pixels := make([]byte, 200)
	for i := range pixels {
		pixels[i] = byte(i)
	}
	labels := slices.Concat(bytes.Repeat(classes[:1], 20), bytes.Repeat(classes[1:2], 60), bytes.Repeat(classes[2:], 120))
	files := map[string][]byte{}
	for _, part := range []string{"train", "t10k"} {
		files[part+"-images-idx3-ubyte"] = formats.IDXArray{Dims: []int{200, 1, 1}, Data: pixels}.Bytes()
		files[part+"-labels-idx1-ubyte"] = formats.IDXArray{Dims: []int{200}, Data: labels}.Bytes()
	}
	return files
}

func loadWithHoldOut(t *testing.T, classes [3]byte, limit int, fraction float64, seed int) *Dataset {
	d := testutil.Must(Read(encodeIndexedMNIST(classes)))
	require.NoError(t, d.HoldOut(limit, fraction, seed))
	return testutil.Must(Unmarshal(testutil.Must(d.Marshal())))
}

func TestHoldOut_IsStratifiedDisjointAndOrdered(t *testing.T) {
	const limit, fraction = 100, 0.2
	// The classes have the ratio 1:3:6 in 80 training rows, 20 validation rows, and all 200 test rows.
	expectedClassSizes := map[string][3]int{"train": {8, 24, 48}, "validation": {2, 6, 12}, "test": {20, 60, 120}}
	for seed := range 10 {
		d := loadWithHoldOut(t, [3]byte{0, 1, 2}, limit, fraction, seed)
		for _, s := range d.Splits() {
			var actual [3]int
			for row, label := range s.Labels {
				actual[label]++
				pixel := s.Rows.(matrix.Pixels).Row(row)[0]
				require.Equal(t, s.SourceIndices[row], int32(pixel), "%s row %d", s.Name, row)
			}
			assert.Equal(t, expectedClassSizes[s.Name], actual, s.Name)
			assert.IsNonDecreasing(t, s.SourceIndices, s.Name)
		}
		for _, row := range d.Validation.SourceIndices {
			assert.NotContains(t, d.Train.SourceIndices, row)
		}
		renamedClasses := loadWithHoldOut(t, [3]byte{9, 4, 7}, limit, fraction, seed)
		assert.Equal(t, d.Validation.SourceIndices, renamedClasses.Validation.SourceIndices)
		otherSeed := loadWithHoldOut(t, [3]byte{0, 1, 2}, limit, fraction, seed+1)
		assert.NotEqual(t, d.Validation.SourceIndices, otherSeed.Validation.SourceIndices)
	}
}

func TestHoldOut_RejectsEmptySplitUnlessFractionIsZero(t *testing.T) {
	const noLimit, seed = 0, 0
	d := loadWithHoldOut(t, [3]byte{}, noLimit, 0, seed)
	assert.Zero(t, d.Validation.Rows.Len())
	assert.Equal(t, 200, d.Train.Rows.Len())
	for _, fraction := range []float64{0.001, 0.999} { // They round to none and to all of the 200 rows.
		d = testutil.Must(Read(encodeIndexedMNIST([3]byte{})))
		assert.Error(t, d.HoldOut(noLimit, fraction, seed), fraction)
	}
}

func TestRead_RejectsMismatchedIDXFiles(t *testing.T) {
	for _, c := range []struct {
		name     string
		file     formats.IDXArray
		expected string
	}{
		{"train-labels-idx1-ubyte", formats.IDXArray{Dims: []int{1}, Data: []byte{0}},
			"has 200 images, but train-labels-idx1-ubyte has 1 labels"},
		{"t10k-images-idx3-ubyte", formats.IDXArray{Dims: []int{200, 1, 2}, Data: make([]byte, 400)},
			"and the test images [1 2]"},
	} {
		files := encodeIndexedMNIST([3]byte{})
		files[c.name] = c.file.Bytes()
		_, err := Read(files)
		assert.ErrorContains(t, err, c.expected)
	}
}

func compressGzip(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	testutil.Must(w.Write(data))
	_ = w.Close()
	return out.Bytes()
}

func TestDownload_ReturnsOnlyVerifiedFile(t *testing.T) {
	file := encodeIndexedMNIST([3]byte{})["train-images-idx3-ubyte"]
	compressed := compressGzip(file)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := map[string][]byte{
			"/html":  []byte("<html>Please sign in</html>"),
			"/cut":   compressed[:len(compressed)/2],
			"/stall": compressed[:len(compressed)/2],
			"/other": compressGzip(make([]byte, len(file))),
			"/good":  compressed,
		}[r.URL.Path]
		if body == nil {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = w.Write(body)
		if r.URL.Path == "/stall" {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	d := Download{SHA256: fmt.Sprintf("%x", sha256.Sum256(file)), Size: len(file), IdleTimeout: time.Second}
	for _, path := range []string{"/forbidden", "/html", "/cut", "/stall", "/other"} {
		d.URLs = append(d.URLs, strings.Replace(server.URL, "//", "//user:hunter2@", 1)+path)
	}

	_, err := d.Fetch(t.Context())
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2", "the password in the URLs")
	for _, expected := range []string{
		"/forbidden: the server returned 403", "/html: it sent text/html", "/cut: the download was interrupted", "sent nothing for 1s",
		"/other: its file has SHA-256",
	} {
		assert.ErrorContains(t, err, expected)
	}
	d.URLs = append(d.URLs, server.URL+"/good")
	assert.Equal(t, file, testutil.Must(d.Fetch(t.Context())))
}
