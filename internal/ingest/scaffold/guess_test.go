package scaffold

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/random"
)

// addArray adds the contents of an .npy file to an .npz archive.
func addArray(archive *zip.Writer, name string, contents []byte) {
	file := Must(archive.Create(name + ".npy"))
	Must(file.Write(contents))
}

func TestGenerateStudy_FindsSplitsInsideArrayNames(t *testing.T) {
	for _, names := range []struct{ train, validation, test string }{{"Xtrain", "Xval", "Xtest"}, {"img", "xvalid", "imgtest"}} {
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		rng := random.Stream(0, "draft", 0)
		for _, name := range []string{names.train, names.validation, names.test} {
			values := make([]float32, 30*2)
			for i := range values {
				values[i] = rng.Float32()
			}
			addArray(writer, name, formats.EncodeNPY(values, 30, 2))
		}
		require.NoError(t, writer.Close())
		actual := generateDatasetKeys(t, "d.npz", archive.Bytes(), Request{})
		assert.Equal(t, "d.npz:"+names.validation, filepath.Base(actual.ValidationPath))
		assert.Equal(t, "d.npz:"+names.test, actual.Test)
	}
}

func TestGenerateStudy_NamesCauseOfUnusableInput(t *testing.T) {
	t.Chdir(t.TempDir())
	// Each column is a permutation of 0 to 59, so every column looks like an ID and no feature remains.
	ranks := "a,b,c\n"
	for i := range 60 {
		ranks += fmt.Sprintf("%d,%d,%d\n", i*7%60, i*11%60, i*13%60)
	}
	require.NoError(t, os.WriteFile("ranks.csv", []byte(ranks), 0o666))
	// numpy.savez stores a sparse matrix or a mixed table as pickled objects, which leaves only the labels readable.
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	floatArray := formats.EncodeNPY(make([]float32, 60*2), 60, 2)
	objectArray := bytes.Replace(floatArray, []byte("'<f4'"), []byte("'|O' "), 1) // This changes the dtype in the header.
	addArray(writer, "X", objectArray)
	addArray(writer, "y", formats.EncodeNPY(make([]float32, 60), 60))
	require.NoError(t, errors.Join(writer.Close(), os.WriteFile("pickled.npz", archive.Bytes(), 0o666)))
	for path, expected := range map[string]string{
		"ranks.csv": "list the measurements under", "caf\xe9.csv": "not valid UTF-8", "pickled.npz": `array "X"`,
	} {
		_, err := GenerateStudy(t.Context(), Request{Data: path, File: "study.yaml"})
		assert.ErrorContains(t, err, expected, path)
	}
}
