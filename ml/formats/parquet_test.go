package formats

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
)

const parquetTypes = referenceDirectory + "types.parquet"

// Each integer column holds the extreme value of its type, a null and 7. "embedding" and "holes" are lists of 2 numbers.
func TestOpen_ReadsParquetNumbers(t *testing.T) {
	nan := math.NaN()
	for column, expected := range map[string][]float64{
		"int8": {-1 << 7, nan, 7}, "int16": {-1 << 15, nan, 7}, "int32": {-1 << 31, nan, 7}, "int64": {-1 << 63, nan, 7},
		"uint8": {1<<8 - 1, nan, 7}, "uint16": {1<<16 - 1, nan, 7}, "uint32": {1<<32 - 1, nan, 7},
		"uint64":  {1<<64 - 1, nan, 7},
		"float16": {-1.5, nan, 7}, "float32": {-1.5, nan, 7}, "float64": {-1.5, nan, 7},
		"decimal": {-1234.56, nan, 0.07}, "small decimal": {-1234.56, nan, 0.07},
		"bool": {1, nan, 0}, "digits": {1.5, nan, 7}, "nothing": {nan, nan, nan}, "point.x": {1.5, nan, 2.5},
		"embedding": {1, 2, 3, 4, 5, 6}, "embedding[1]": {2, 4, 6}, "holes": {nan, nan, 1, nan, 3, 4},
	} {
		t.Run(column, func(t *testing.T) {
			assertValues(t, expected, mustRead(t, parquetTypes, Options{Columns: []string{column}, AllowMissing: true}).Values)
		})
	}
}

func TestOpen_ReadsParquetLabels(t *testing.T) {
	for column, expected := range map[string][]string{
		"text": {"a", "", "c"}, "float32": {"-1.5", "", "7"}, "bool": {"True", "", "False"},
		"decimal": {"-1234.56", "", "0.07"},
		"long id": {"9007199254740993", "5", "-1"}, "uint64": {"18446744073709551615", "", "7"},
		"date": {"2024-02-29"}, "time": {"2024-02-29 13:05:01.5"},
	} {
		actual := mustRead(t, parquetTypes, Options{Label: column, Columns: []string{"embedding"}, AllowMissing: true})
		assert.Equal(t, expected, actual.Labels[:len(expected)], column)
	}
}

func TestOpen_RejectsInvalidParquetColumns(t *testing.T) {
	for column, expected := range map[string][]string{
		"int8":   {`types.parquet: row 2, column "int8"`, "`missing: median`"},
		"text":   {"row 1", `"a"`, "holds text"},
		"date":   {`"2024-02-29" is not a number`},
		"ragged": {"row 2", "2 numbers", "`ignore: [ragged]`"},
		"words":  {"`ignore: [words]`"},
	} {
		_, err := readAll(parquetTypes, Options{Columns: []string{column}})
		requireErrorContainsAll(t, err, expected...)
	}
}

func TestOpen_BoundsAllocationForCorruptParquet(t *testing.T) {
	directory := t.TempDir()
	for _, codec := range []string{"snappy", "lz4", "zstd"} {
		valid := readTestFile(t, referenceDirectory+"table-"+codec+".parquet")
		rejectedCount := 0
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for offset := 4; offset < 150; offset++ { // the first column's pages
			file := slices.Clone(valid)
			copy(file[offset:], "\xfe\xff\xff\xff\x07") // a length of 2 GB
			if _, err := readAll(writeFileIn(t, directory, "a.parquet", file), Options{Label: "kind"}); err != nil {
				rejectedCount++
			}
		}
		runtime.ReadMemStats(&after)
		assert.LessOrEqual(t, after.TotalAlloc-before.TotalAlloc, uint64(500<<20), codec)
		assert.Positive(t, rejectedCount, codec)
	}
}

func TestOpen_ReadsParquetAcrossBlocks(t *testing.T) {
	type row struct {
		N         int64     `parquet:"n"`
		Embedding []float32 `parquet:"embedding,list"`
	}
	random := rand.New(rand.NewPCG(3, 4))
	var rows []row
	var expected []float64
	for i := range 40_000 {
		rows = append(rows, row{int64(i), []float32{random.Float32(), random.Float32(), random.Float32()}})
		for _, value := range rows[i].Embedding {
			expected = append(expected, float64(value))
		}
	}
	path := writeParquet(t, rows, parquet.MaxRowsPerRowGroup(15_000), parquet.PageBufferSize(10_000))
	actual := mustRead(t, path, Options{ID: "n"})
	assertValues(t, expected, actual.Values)
	assert.Equal(t, "39999", actual.IDs[39_999])
	assert.Equal(t, 40_000, actual.Rows)
	assert.Equal(t, 3, actual.blockCount, "a block has at most 16,384 rows")
	_, err := readAll(path, Options{})
	requireErrorContainsAll(t, err, `"n" looks like an id`)
}
