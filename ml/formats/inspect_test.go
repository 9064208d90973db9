package formats

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/matrix"
)

func TestInspect_DescribesTextColumns(t *testing.T) {
	text := "Plate 7\n;cell_id;size;kind;dose;name\n"
	irregularDoses := map[int]string{3: "", 700: "<5", 900: "high"} // by row index
	for i := range 1500 {
		dose, isIrregular := irregularDoses[i]
		if !isIrregular {
			dose = "2"
		}
		text += fmt.Sprintf("%d;%d;%d,5;k%d;%s;n%d\n", i, 7*i, i%10, i%3, dose, i%1400)
	}
	actual, err := Inspect(writeTempFile(t, "a.csv", text), Options{})
	require.NoError(t, err)
	assert.Equal(t, Table, actual.Kind)
	assert.Equal(t, 1500, actual.Rows)
	assert.Equal(t, []ColumnInfo{
		{Name: "Unnamed: 0", IsSkipped: true, Numeric: true, IsInteger: true, DistinctCount: MaxDistinct, Unique: true, LooksLikeID: true},
		{Name: "cell_id", Numeric: true, IsInteger: true, DistinctCount: MaxDistinct, Unique: true, LooksLikeID: true},
		{Name: "size", Numeric: true, DistinctCount: 10},
		{Name: "kind", NonNumericCount: 1500, DistinctCount: 3},
		{Name: "dose", MissingCount: 1, NonNumericCount: 2, DistinctCount: 3},
		{Name: "name", NonNumericCount: 1500, DistinctCount: MaxDistinct},
	}, actual.Columns)
}

func TestInspect_DescribesParquetColumns(t *testing.T) {
	actual, err := Inspect(parquetTypes, Options{})
	require.NoError(t, err)
	require.Equal(t, 3, actual.Rows)
	for _, expected := range []ColumnInfo{
		{Name: "int8", Numeric: true, IsInteger: true, MissingCount: 1, DistinctCount: 2},
		{Name: "text", MissingCount: 1, NonNumericCount: 2, DistinctCount: 2},
		{Name: "holes[1]", Numeric: true, IsInteger: true, MissingCount: 2, DistinctCount: 1},
		{Name: "words", NonNumericCount: 3},
	} {
		assert.Contains(t, actual.Columns, expected)
	}
}

func TestInspect_DescribesArraysAndImages(t *testing.T) {
	floats := writeTempFile(t, "a.npy", EncodeNPY([]float32{1, 2}))
	text := writeTempFile(t, "a.npy", encodeRawNPY("|S1", false, "1,", []byte("a")))
	image := encodeGreyPNG(t, 2, 3, 0)
	images := writeTempDirectory(t, map[string]string{"u/a.png": image, "v/a.png": image})
	for path, expected := range map[string]FileInfo{
		referenceDirectory + "xy.npz": {
			Kind: Array, Rows: 3, Arrays: []ArrayInfo{{Name: "X", Dims: []int{3, 2}}, {Name: "y", Dims: []int{3}, IsInteger: true}},
		},
		floats: {Kind: Array, Rows: 2, Arrays: []ArrayInfo{{Dims: []int{2}, IsInteger: true}}},
		text:   {Kind: Array, Rows: 1, Arrays: []ArrayInfo{{Dims: []int{1}, IsText: true}}},
		images: {Kind: Images, Rows: 2, Image: matrix.ImageShape{Channels: 1, Height: 2, Width: 3}},
	} {
		actual, err := Inspect(path, Options{})
		assert.NoError(t, err)
		assert.Equal(t, expected, actual)
	}
}
