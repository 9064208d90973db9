package export

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/output"
	. "github.com/isosweep/isosweep/internal/testutil"
)

func TestRowWriter_SelectsFilesByName(t *testing.T) {
	directory := output.Directory{Path: t.TempDir(), Flag: "--out", Owner: "test"}
	var stdout bytes.Buffer
	writeRow := func(name string, textColumns, textCells []string) *RowWriter {
		writer, err := NewRowWriter(directory, name, RowLayout{TextColumns: textColumns, NumberColumns: []string{"x", "y"}}, &stdout)
		defer writer.Discard()
		require.NoError(t, err)
		require.NoError(t, WriteRows(writer, textCells, []float32{0.5, 1.5}))
		require.NoError(t, writer.Commit())
		return writer
	}
	readFile := func(name string) string { return string(Must(os.ReadFile(directory.Join(name)))) }
	textColumns, textCells := []string{"id"}, []string{"first"}
	const expectedTable = "id,x,y\nfirst,0.5,1.5\n"

	assert.Empty(t, writeRow("-", textColumns, textCells).Paths)
	assert.Equal(t, expectedTable, stdout.String())

	writeRow("a.csv", textColumns, textCells)
	assert.Equal(t, expectedTable, readFile("a.csv"))

	assert.Equal(t, []string{directory.Join("a.npy"), directory.Join("a.rows.csv")}, writeRow("a.npy", textColumns, textCells).Paths)
	assert.Regexp(t, `'shape': \( *1, 2,\)`, readFile("a.npy"), "one row of two numbers")
	assert.Equal(t, "id\nfirst\n", readFile("a.rows.csv"))

	writeRow("a.npy", nil, nil)
	assert.NoFileExists(t, directory.Join("a.rows.csv"), "rows without text columns delete the earlier array's table")

	_, err := NewRowWriter(directory, "a.txt", RowLayout{}, &stdout)
	assert.ErrorAs(t, err, &config.InputError{})
}
