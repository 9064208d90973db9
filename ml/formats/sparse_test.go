package formats

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
)

// npzMembers maps the names of arrays to their .npy files.
type npzMembers map[string][]byte

func encodeVector(values ...float32) []byte {
	if len(values) == 0 {
		return encodeRawNPY("<f4", false, "0,", nil)
	}
	return EncodeNPY(values)
}

func encodeString(text string) []byte {
	return encodeRawNPY(fmt.Sprint("|S", len(text)), false, "", []byte(text))
}

// writeNPZ saves members with overrides applied. An override of nil removes the member.
func writeNPZ(t *testing.T, members, overrides npzMembers) string {
	t.Helper()
	members = maps.Clone(members)
	maps.Copy(members, overrides)
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, data := range members {
		if data == nil {
			continue
		}
		w, err := archive.Create(name + ".npy")
		require.NoError(t, err)
		testutil.Must(w.Write(data))
	}
	require.NoError(t, archive.Close())
	return writeTempFile(t, "matrix.npz", file.Bytes())
}

// makeSparseMembers returns the matrix [[0 5] [0 0] [7 3]] in a format, with the 3 stored as two entries.
func makeSparseMembers(format string) npzMembers {
	members := map[string]npzMembers{
		"csr": {"data": encodeVector(5, 1, 7, 2), "indices": encodeVector(1, 1, 0, 1), "indptr": encodeVector(0, 1, 1, 4)},
		"csc": {"data": encodeVector(7, 1, 5, 2), "indices": encodeVector(2, 2, 0, 2), "indptr": encodeVector(0, 1, 4)},
		"coo": {"data": encodeVector(1, 5, 7, 2), "row": encodeVector(2, 0, 2, 2), "col": encodeVector(1, 1, 0, 1)},
	}[format]
	members["shape"] = encodeVector(3, 2)
	members["format"] = encodeString(format)
	return members
}

func TestOpen_ReadsSparseMatrix(t *testing.T) {
	prefixed := npzMembers{"y": encodeVector(0, 1, 0)}
	for name, data := range makeSparseMembers("csr") {
		prefixed["X_"+name] = data
	}
	coords := npzMembers{"row": nil, "col": nil, "coords": EncodeNPY([]float32{2, 0, 2, 2, 1, 1, 0, 1}, 2, 4)}
	paths := map[string]string{
		"prefixed names beside labels": writeNPZ(t, prefixed, nil),
		"coords":                       writeNPZ(t, makeSparseMembers("coo"), coords),
	}
	for _, format := range []string{"csr", "csc", "coo"} {
		paths[format] = writeNPZ(t, makeSparseMembers(format), nil)
		paths[format+" without format"] = writeNPZ(t, makeSparseMembers(format), npzMembers{"format": nil})
	}
	for name, path := range paths {
		t.Run(name, func(t *testing.T) {
			actual := mustRead(t, path, Options{})
			assertValues(t, []float64{0, 5, 0, 0, 7, 3}, actual.Values)
			assert.Equal(t, 3, actual.Rows)
			assert.Equal(t, 2, actual.Width)
		})
	}
	empty := npzMembers{"data": encodeVector(), "row": encodeVector(), "col": encodeVector()}
	assertValues(t, make([]float64, 6), mustRead(t, writeNPZ(t, makeSparseMembers("coo"), empty), Options{}).Values)
}

func TestOpen_RejectsInvalidSparseMatrix(t *testing.T) {
	for _, c := range []struct {
		format    string
		overrides npzMembers
		expected  []string
	}{
		{"csr", npzMembers{"indices": encodeVector(1, 1, 0, 2)}, []string{"indices[3] is 2", "from 0 to 1"}},
		{"csc", npzMembers{"indices": encodeVector(-1, 2, 0, 2)}, []string{"indices[0] is -1"}},
		{"coo", npzMembers{"row": encodeVector(2, 0, 3, 2)}, []string{"row[2] is 3"}},
		{"coo", npzMembers{"col": encodeVector(1, 1)}, []string{`"col" of shape 4`}},
		{"coo", npzMembers{"coords": EncodeNPY([]float32{2, 0, 2, 2, 1, 1, 0, 2}, 2, 4)}, []string{"outside its shape of 3×2"}},
		{"csr", npzMembers{"indptr": encodeVector(0, 2, 1, 4)}, []string{"indptr must ascend"}},
		{"csr", npzMembers{"indptr": encodeVector(0, 1, 1, 3)}, []string{"indptr must ascend", "4 entries"}},
		{"csr", npzMembers{"format": encodeString("bsr")}, []string{`"bsr" are not supported`, `tocsr`}},
		{"csr", npzMembers{"format": nil, "shape": encodeVector(3, 3)}, []string{"no format array"}},
		{"csr", npzMembers{"shape": nil}, []string{"no shape array"}},
		{"coo", npzMembers{"shape": encodeVector(3)}, []string{"2 dimensions"}},
		{"coo", npzMembers{"shape": encodeVector(3, 1e6)}, []string{"1,000,000 columns"}},
		// The row index is invalid too, so this message shows that the entries were not read.
		{"coo", npzMembers{"shape": encodeVector(1e6, 1e5), "row": encodeVector(-1, 0, 0, 0)},
			[]string{"more than the limit of 1,000,000,000"}},
	} {
		_, err := readAll(writeNPZ(t, makeSparseMembers(c.format), c.overrides), Options{LimitTotalSize: true})
		requireErrorContainsAll(t, err, c.expected...)
	}
}
