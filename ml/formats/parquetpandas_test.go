package formats

import (
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writeParquet[T any](t *testing.T, rows []T, options ...parquet.WriterOption) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.parquet")
	require.NoError(t, parquet.WriteFile(path, rows, options...))
	return path
}

func TestOpen_AppliesPandasMetadata(t *testing.T) {
	type interval struct{ Left, Right int64 }
	type row struct {
		A                                 float64
		Wait, Month, Grade, Site, Barcode int64
		Bin                               interval
	}
	// pandas 3.0 writes these types.
	const metadata = `{"index_columns": ["Site", "Barcode"], "attributes": {"gain": NaN}, "columns": [
		{"field_name": "A", "pandas_type": "float64", "numpy_type": "float64"},
		{"field_name": "Wait", "pandas_type": "object", "numpy_type": "timedelta64[s]"},
		{"field_name": "Month", "pandas_type": "object", "numpy_type": "period[M]"},
		{"field_name": "Grade", "pandas_type": "categorical", "numpy_type": "int8"},
		{"field_name": "Bin", "pandas_type": "object", "numpy_type": "interval[int64, right]"}]}`
	rows := []row{
		{A: 1.5, Wait: 60, Month: 600, Grade: 3, Site: 1, Barcode: 1004, Bin: interval{0, 1}},
		{A: 2.5, Wait: 90, Month: 601, Grade: 1, Site: 1, Barcode: 17, Bin: interval{1, 2}},
	}
	path := writeParquet(t, rows, parquet.KeyValueMetadata("pandas", metadata))

	actual := mustRead(t, path, Options{})
	assert.Equal(t, []string{"A"}, actual.Columns)
	assertWarnings(t, actual, "timedelta", "period", "interval", "`label: Grade`", "`id: Barcode`")

	actual = mustRead(t, path, Options{Columns: []string{"A", "Wait"}, Label: "Grade", ID: "Barcode"})
	assertValues(t, []float64{1.5, 60, 2.5, 90}, actual.Values)
	assert.Equal(t, []string{"3", "1"}, actual.Labels)
	assert.Equal(t, []string{"1004", "17"}, actual.IDs)
}

// zeroLengthCodec stores empty input as zero bytes, as some writers do for the values of a page with only nulls.
type zeroLengthCodec struct{ compress.Codec }

func (c zeroLengthCodec) Encode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Encode(dst, src)
}

func TestOpen_ReadsEmptyVersion2Page(t *testing.T) {
	type row struct {
		A    float64
		Note *float32
	}
	for _, codec := range []compress.Codec{&parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw} {
		t.Run(codec.String(), func(t *testing.T) {
			path := writeParquet(t, []row{{A: 1.5}, {A: 4}}, parquet.DataPageVersion(2),
				parquet.Compression(zeroLengthCodec{codec}))
			info, err := Inspect(path, Options{})
			if codec == &parquet.Gzip || codec == &parquet.Brotli {
				requireErrorContainsAll(t, err, "page with only nulls", "Snappy")
				return
			}
			require.NoError(t, err)
			assert.Zero(t, info.Columns[0].MissingCount, "column A")
			assert.Equal(t, 2, info.Columns[1].MissingCount, "column Note")
		})
	}
}
