package formats

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/matrix"
)

// encodeRawNPY returns a .npy file with the given header fields, which need not agree with data.
func encodeRawNPY(descr string, fortran bool, shape string, data []byte) []byte {
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s)}\n", descr, formatBool(fortran), shape)
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(dict))), []byte(dict), data)
}

// The name of each array starts with its dtype. An unsigned array holds 0 to 23, and any other holds -5 to 18.
func TestOpen_ReadsEveryArrayTypeAndOrder(t *testing.T) {
	for _, file := range []string{"types.npz", "types-compressed.npz"} {
		info, err := Inspect(referenceDirectory+file, Options{})
		require.NoError(t, err)
		require.Len(t, info.Arrays, 22)
		for _, array := range info.Arrays {
			t.Run(array.Name, func(t *testing.T) {
				var expected []float64
				for i := range 24 {
					expected = append(expected, float64(i))
					if array.Name[0] != 'u' {
						expected[i] -= 5
					}
				}
				options := Options{Array: array.Name, Channels: "none"}
				assertValues(t, expected, mustRead(t, referenceDirectory+file, options).Values)
				options.AllowFloat32 = true
				actual := mustRead(t, referenceDirectory+file, options)
				fitsFloat32 := strings.Contains("i1 i2 u1 u2 f2 f4", array.Name[:2])
				assert.Equal(t, fitsFloat32, actual.Float32s != nil)
				for _, value := range actual.Float32s {
					actual.Values = append(actual.Values, float64(value))
				}
				assertValues(t, expected, actual.Values)
			})
		}
	}
}

func TestOpen_ReadsLargeFortranArray(t *testing.T) {
	const rows, width = 1100, 2000 // more than readFortranItems reads at once
	data := make([]byte, 0, 8*rows*width)
	for j := range width {
		for i := range rows {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(float64(i*width+j)))
		}
	}
	actual := mustRead(t, writeTempFile(t, "a.npy", encodeRawNPY("<f8", true, "1100, 2000", data)), Options{})
	for i, value := range actual.Values {
		if value != float64(i) {
			t.Fatalf("element %d is %v", i, value)
		}
	}
	assert.Equal(t, rows, actual.Rows)
	assert.Equal(t, rows, actual.Len())
	assert.Equal(t, int32(rows), actual.Lines[rows-1])
}

func TestOpen_ReadsArrayRows(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		path     string
		options  Options
		expected []float64
		warnings []string
	}{
		{referenceDirectory + "xy.npz", Options{}, []float64{1.5, 2, 3, 4, 5, 6}, []string{`"X" is read`}},
		{referenceDirectory + "xy.npz", Options{Array: "Y"}, []float64{2, 0, 1}, []string{"one dimension"}},
		{referenceDirectory + "odd.npz", Options{Array: "hot"}, []float64{0, 0, 1, 1, 0, 0, 0, 1, 0}, nil},
		{writeTempFile(t, "a.NPY", EncodeNPY([]float32{1, float32(nan)}, 1, 2)), Options{AllowMissing: true}, []float64{1, nan}, nil},
		{writeTempFile(t, "a.npy", bytes.Repeat(EncodeNPY([]float32{1, 2}, 1, 2), 2)), Options{}, []float64{1, 2},
			[]string{"after the array"}},
	} {
		actual := mustRead(t, c.path, c.options)
		assertValues(t, c.expected, actual.Values)
		assertWarnings(t, actual, c.warnings...)
	}
}

func TestOpen_RejectsInvalidArrays(t *testing.T) {
	edgeCaseArrays := referenceDirectory + "odd.npz"
	writeNPY := func(data []byte) string { return writeTempFile(t, "a.npy", data) }
	writeZeros := func(shape string, size int) string {
		return writeNPY(encodeRawNPY("|u1", false, shape, make([]byte, size)))
	}
	writeImages := func(lastPixel float32) string { // two black 4×4 images, except for lastPixel
		pixels := append(make([]float32, 2*4*4-1), lastPixel)
		return writeNPY(EncodeNPY(pixels, 2, 4, 4))
	}
	corrupt := readTestFile(t, referenceDirectory+"xy.npz")
	corrupt[bytes.Index(corrupt, []byte("\xf8\x3f"))]++ // the high bytes of the element 1.5
	for _, c := range []struct {
		path     string
		options  Options
		expected []string
	}{
		{edgeCaseArrays, Options{}, []string{`"ints", "floats"`, "`array: floats`"}},
		{edgeCaseArrays, Options{Array: "flots"}, []string{`nearest is "floats"`}},
		{edgeCaseArrays, Options{Array: "objects"}, []string{`array "objects"`, `pickled`, `astype`}},
		{edgeCaseArrays, Options{Array: "complex"}, []string{"complex", "a.real"}},
		{edgeCaseArrays, Options{Array: "fields"}, []string{"named fields"}},
		{edgeCaseArrays, Options{Array: "dates"}, []string{"M8[s]"}},
		{edgeCaseArrays, Options{Array: "unicode"}, []string{"holds text"}},
		{edgeCaseArrays, Options{Array: "scalar"}, []string{"single value"}},
		{edgeCaseArrays, Options{Array: "empty"}, []string{"empty", "0×3"}},
		{writeTempFile(t, "a.npz", corrupt), Options{}, []string{"checksum"}},
		{writeNPY(EncodeNPY([]float32{1, 2, 3, float32(math.NaN())}, 2, 2)), Options{AllowFloat32: true},
			[]string{"row 2, column 2", "`missing: median`"}},
		{writeNPY(EncodeNPY([]float32{float32(math.Inf(1))})), Options{AllowMissing: true}, []string{"infinite"}},
		{writeZeros("3, 4", 11), Options{}, []string{"truncated", "3×4", "12 bytes", "11"}},
		{writeZeros("4611686018427387904, 4", 1), Options{}, []string{"truncated"}},
		{writeZeros("-1, 4", 1), Options{}, []string{"corrupt"}},
		{writeNPY([]byte(npyMagic + "\x02\x00\xff\xff\xff\xff")), Options{}, []string{"corrupt"}},
		{writeZeros("1, 200001", 200001), Options{}, []string{"200,001 columns"}},
		{writeZeros("2, 5, 3", 30), Options{}, []string{"`channels: none`", "a[None]"}},
		{writeZeros("1, 3, 5, 3", 45), Options{}, []string{"`channels: first`", "`channels: last`"}},
		{writeZeros("1, 5, 5, 2", 50), Options{}, []string{"1, 3 or 4 channels", "`channels: none`"}},
		{writeZeros("1, 5, 5, 3", 75), Options{Channels: "first"}, []string{"channels of images first"}},
		{writeZeros("1, 1, 1, 5, 5", 25), Options{}, []string{"`channels: none`"}},
		{writeZeros("5000, 4, 4", 80000), Options{LimitTotalSize: true, Image: matrix.ImageShape{Height: 1000}},
			[]string{"5,000 rows of 1,000,000 bytes", "4,000,000,000"}},
		{writeImages(-0.5), Options{}, []string{"from -0.5 to 0", "`pixel_max: N`", "`channels: none`"}},
		{writeImages(1.5), Options{}, []string{"pixel_max"}},
		{writeImages(4095), Options{}, []string{"pixel_max"}},
		{writeImages(17), Options{PixelMax: 16}, []string{"image 2", "17"}},
		{writeImages(float32(math.NaN())), Options{AllowMissing: true}, []string{"image 2", "NaN"}},
	} {
		_, err := readAll(c.path, c.options)
		requireErrorContainsAll(t, err, c.expected...)
	}
}

// Each array holds rgb.png and its negative, in another layout or element type.
func TestOpen_ReadsImageArrays(t *testing.T) {
	var expected []byte
	for _, flip := range []int{0, 255} {
		for _, level := range loadReference(t).Images["rgb.png"].Pixels {
			expected = append(expected, byte(level^flip))
		}
	}
	for array, pixelMax := range map[string]float64{
		"first": 255, "last": 255, "fortran": 255, "unit": 1, "half": 1, "floats": 255, "ints": 255, "opaque": 255, "deep": 65535,
	} {
		t.Run(array, func(t *testing.T) {
			options := Options{Array: array}
			if array == "deep" {
				options.PixelMax = pixelMax
			}
			actual := mustRead(t, referenceDirectory+"images.npz", options)
			assert.Equal(t, expected, actual.Pixels)
			assert.Equal(t, matrix.ImageShape{Channels: 3, Height: 5, Width: 6}, actual.Image)
			assert.Equal(t, pixelMax, actual.PixelMax)
			assert.Equal(t, 2, actual.Rows)
			assert.Empty(t, actual.warnings)
		})
	}
	options := Options{Array: "last", Image: matrix.ImageShape{Channels: 1, Height: 3, Width: 4}}
	actual := mustRead(t, referenceDirectory+"images.npz", options)
	assert.Equal(t, mustRead(t, referenceDirectory+"images/rgb.png", options).Pixels, actual.Pixels[:options.Image.Size()])
	assertWarnings(t, actual, "resized to 3×4", "read as grey (image 1 and 1 more)")
}

// The first pixel of the array is 1. It is white if no pixel exceeds 1, and otherwise level 1 of 255.
func TestOpen_InfersPixelMaxFromAllImages(t *testing.T) {
	const imageCount, side = 20_000, 4
	for _, c := range []struct {
		lastPixel          float32
		expectedFirstLevel byte
		warnings           []string
	}{
		{lastPixel: 1, expectedFirstLevel: 255},
		{lastPixel: 0.5, expectedFirstLevel: 255, warnings: []string{"rounded", "(image 20000)"}},
		{lastPixel: 200, expectedFirstLevel: 1},
		{lastPixel: 16, expectedFirstLevel: 1, warnings: []string{"`pixel_max: 16`"}},
	} {
		data := make([]float32, imageCount*side*side)
		data[0] = 1
		data[len(data)-1] = c.lastPixel
		actual := mustRead(t, writeTempFile(t, "a.npy", EncodeNPY(data, imageCount, side, side)), Options{})
		assert.Equal(t, c.expectedFirstLevel, actual.Pixels[0], "last pixel %v", c.lastPixel)
		assert.Greater(t, actual.blockCount, 1, "the last pixel must be in a later block than the first")
		assertWarnings(t, actual, c.warnings...)
	}
}

func TestReadLabels_ReadsEveryFormat(t *testing.T) {
	edgeCaseArrays := referenceDirectory + "odd.npz"
	text := func(text string) string { return writeTempFile(t, "y.txt", text) }
	for _, c := range []struct {
		path                    string
		options                 Options
		expected, expectedError []string
	}{
		{path: edgeCaseArrays, options: Options{Array: "ints"}, expected: []string{"2", "0", "1"}},
		{path: edgeCaseArrays, options: Options{Array: "floats"}, expected: []string{"2", "0", "1"}},
		{path: edgeCaseArrays, options: Options{Array: "hot"}, expected: []string{"2", "0", "1"}},
		{path: edgeCaseArrays, options: Options{Array: "bools"}, expected: []string{"1", "0", "1"}},
		{path: edgeCaseArrays, options: Options{Array: "unicode"}, expected: []string{"é", "T cell", "b"}},
		{path: edgeCaseArrays, options: Options{Array: "bytes"}, expected: []string{"a", "bc", "d"}},
		{path: referenceDirectory + "xy.npz", expected: []string{"2", "0", "1"}},
		{path: text("\ufeffy\r\n1.0\r\n2.000000e+00\r\n007\r\n1.10\r\n\r\n"), expected: []string{"y", "1", "2", "007", "1.10"}},
		{path: text("class 1\nclass 2\n"), expected: []string{"class 1", "class 2"}},
		{path: text(",y\n0,u\n1,v\n"), expected: []string{"y", "u", "v"}},
		{path: text("n,y\n4,u\n1,v\n"), options: Options{Label: "y"}, expected: []string{"u", "v"}},
		{path: referenceDirectory + "types.parquet", options: Options{Label: "text", AllowMissing: true},
			expected: []string{"a", "", "c"}},
		{path: text("y\r\r\nu\r\r\nv\r\r\n"), expected: []string{"y", "u", "v"}},
		{path: text("y\nu\n\nv\n"), expectedError: []string{"line 3 is empty", "NA"}},
		{path: text("n,y\n4,u\n"), expectedError: []string{"line 1", "`label: NAME`"}},
		{path: referenceDirectory + "types.parquet", expectedError: []string{"`label: NAME`"}},
		{path: edgeCaseArrays, options: Options{Array: "fractions"}, expectedError: []string{"row 1", "0.5 is not an integer"}},
		{path: edgeCaseArrays, options: Options{Array: "objects"}, expectedError: []string{"astype(str)"}},
		{path: referenceDirectory + "xy.npz", options: Options{Array: "X"}, expectedError: []string{"row 1", "one-hot"}},
		{path: writeTempFile(t, "y.npy", EncodeNPY([]float32{1, float32(math.NaN())})), expected: []string{"1", ""}},
	} {
		actual, err := ReadLabels(c.path, c.options)
		if c.expectedError != nil {
			requireErrorContainsAll(t, err, c.expectedError...)
			continue
		}
		assert.NoError(t, err)
		assert.Equal(t, c.expected, actual, "%s %s", c.path, c.options.Array)
	}
}
