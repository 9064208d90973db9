package formats

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func encodeCSVRow(t testing.TB, cells ...string) string {
	t.Helper()
	var out strings.Builder
	w := NewCSVWriter(&out)
	require.NoError(t, errors.Join(w.Write(cells), w.Flush()))
	return out.String()
}

func TestCSVWriter_QuotesAndEscapesFormulas(t *testing.T) {
	for cell, expected := range map[string]string{
		"T cell": "T cell", "a-b=c@d": "a-b=c@d", "-5": "-5", "-1e-3": "-1e-3", "+.5": "+.5", "": `""`,
		`a,"b"`: `"a,""b"""`, "a;b": `"a;b"`,
		"=1+1": "'=1+1", "+A1": "'+A1", "-2+3": "'-2+3", "-Inf": "'-Inf", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1",
		"  =1": "'  =1", "\u200b=1": "'\u200b=1", "\tx": "\"'\tx\"", "\rx": "\"'\rx\"",
		"a;=1": `"a;'=1"`, "a\n=1": "\"a\n'=1\"", `a;"=1`: `"a;'""=1"`,
	} {
		assert.Equal(t, expected+"\n", encodeCSVRow(t, cell))
	}
}

func TestWriters_RoundTripNumbers(t *testing.T) {
	const rows, width = 3000, 6
	random := rand.New(rand.NewPCG(5, 6))
	float32s := make([]float32, rows*width)
	values := make([]float64, rows*width)
	for i := range values {
		values[i] = random.NormFloat64() / random.Float64()
		float32s[i] = float32(values[i])
	}
	array, err := os.Create(filepath.Join(t.TempDir(), "a.npy"))
	require.NoError(t, err)
	var float32Text, float64Text strings.Builder
	npy := NewNPYWriter(array, 2, 3)
	float32Writer := NewCSVWriter(&float32Text)
	float64Writer := NewCSVWriter(&float64Text)
	for i := 0; i < len(values); i += width {
		require.NoError(t, npy.Write(float32s[i:][:width]))
		require.NoError(t, float32Writer.WriteSingles([]string{"u,v"}, float32s[i:][:width]))
		require.NoError(t, float64Writer.WriteFloat64s(nil, values[i:][:width]))
	}
	require.NoError(t, errors.Join(npy.Close(), array.Close(), float32Writer.Flush(), float64Writer.Flush()))
	assert.Equal(t, EncodeNPY(float32s, rows, 2, 3), readTestFile(t, array.Name()))
	assert.Equal(t, float32s, mustRead(t, array.Name(), Options{Channels: "none", AllowFloat32: true}).Float32s)
	assertValues(t, values, mustRead(t, writeTempFile(t, "a.csv", float64Text.String()), Options{Header: -1}).Values)
	var rounded []float32
	for _, value := range mustRead(t, writeTempFile(t, "a.csv", float32Text.String()), Options{Header: -1, Label: "x1"}).Values {
		rounded = append(rounded, float32(value))
	}
	assert.Equal(t, float32s, rounded)
}

func TestNPYWriter_RejectsPartialItem(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "a.npy"))
	require.NoError(t, err)
	defer file.Close()
	w := NewNPYWriter(file, 2)
	requireErrorContainsAll(t, errors.Join(w.Write([]float32{1, 2, 3}), w.Close()), "3 values")
}
