package formats

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/matrix"
)

// encodeUniformPNG returns a PNG of one colour, in the given image's size and type.
func encodeUniformPNG(t testing.TB, canvas draw.Image, c color.Color) string {
	t.Helper()
	draw.Draw(canvas, canvas.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	var file strings.Builder
	require.NoError(t, png.Encode(&file, canvas))
	return file.String()
}

func encodeGreyPNG(t testing.TB, height, width int, level byte) string {
	return encodeUniformPNG(t, image.NewGray(image.Rect(0, 0, width, height)), color.Gray{level})
}

func writeTempDirectory(t testing.TB, files map[string]string) string {
	directory := t.TempDir()
	for name, data := range files {
		writeFileIn(t, directory, name, data)
	}
	return directory
}

func TestOpen_MatchesPillow(t *testing.T) {
	for name, expected := range loadReference(t).Images {
		t.Run(name, func(t *testing.T) {
			var options Options
			if name == "to-grey.png" || name == "shrunk.png" || name == "grown.png" {
				options.Image = expected.Shape
			}
			actual := mustRead(t, referenceDirectory+"images/"+name, options)
			require.Equal(t, expected.Shape, actual.Image)
			tolerance := 3 // JPEG decoders round differently
			switch {
			case name == "rgba.png", name == "shrunk.png", name == "grown.png":
				tolerance = 1
			case strings.HasSuffix(name, ".png"):
				tolerance = 0
			}
			assert.InDeltaSlice(t, expected.Pixels, actual.Pixels, float64(tolerance))
		})
	}
}

func TestOpen_ReadsClassDirectories(t *testing.T) {
	square := image.Rect(0, 0, 2, 2)
	directory := writeTempDirectory(t, map[string]string{
		"c10/a.png":            encodeGreyPNG(t, 2, 2, 50),
		"c2/10.PNG":            encodeUniformPNG(t, image.NewRGBA(square), color.Gray{20}),
		"c2/9.jpg":             encodeGreyPNG(t, 5, 3, 10),
		"c2/day 1/e\u0301.png": encodeUniformPNG(t, image.NewGray16(square), color.Gray{30}),
		"c2/z.png":             encodeUniformPNG(t, image.NewNRGBA(square), color.Transparent),
		// These are skipped.
		"c2/._9.png": "x", ".DS_Store": "x", "README": "x", "c10/Thumbs.db": "x", "c10/b.tiff": "x", ".cache/a.png": "x",
	})
	require.NoError(t, os.Symlink("..", filepath.Join(directory, "c2", "loop")))
	actual := mustRead(t, directory, Options{})
	expectedShape := matrix.ImageShape{Channels: 1, Height: 2, Width: 2}
	assert.Equal(t, Schema{Kind: Images, Width: 4, Image: expectedShape, Rows: 5, Label: "class", ID: "file", BitDepth: 16},
		actual.Schema)
	assert.Equal(t, []string{"c2/9.jpg", "c2/10.PNG", "c2/day 1/é.png", "c2/z.png", "c10/a.png"}, actual.IDs)
	assert.Equal(t, []string{"c2", "c2", "c2", "c2", "c10"}, actual.Labels)
	assert.Equal(t, []byte{10, 10, 10, 10, 20, 20, 20, 20, 30, 30, 30, 30, 255, 255, 255, 255, 50, 50, 50, 50}, actual.Pixels)
	assertWarnings(t, actual,
		"not supported", `"c10/b.tiff"`, `"README"`, `"c2/._9.png"`, `"c2/loop/"`,
		"resized to 2×2", "stretched", `on white ("c2/z.png")`, "16-bit")
}

// The default is the most common size (the largest on a tie), scaled down to a longer side of DefaultImageSide. One
// colour pixel in any image gives 3 channels.
func TestOpen_InfersImageShape(t *testing.T) {
	colourPixel := encodeUniformPNG(t, image.NewRGBA(image.Rect(0, 0, 1, 1)), color.RGBA{1, 2, 3, 255})
	lateColour := map[string]string{"999.png": colourPixel}
	greyPixel := encodeGreyPNG(t, 1, 1, 7)
	for i := range 300 {
		lateColour[fmt.Sprint(i, ".png")] = greyPixel
	}
	makeOneImage := func(height, width int) map[string]string {
		return map[string]string{"a.png": encodeGreyPNG(t, height, width, 0)}
	}
	for _, c := range []struct {
		files               map[string]string
		requested, expected matrix.ImageShape
	}{
		{files: makeOneImage(64, 30), expected: matrix.ImageShape{Channels: 1, Height: 64, Width: 30}},
		{files: makeOneImage(96, 128), expected: matrix.ImageShape{Channels: 1, Height: 48, Width: 64}},
		{files: makeOneImage(500, 1), expected: matrix.ImageShape{Channels: 1, Height: 64, Width: 1}},
		{files: makeOneImage(10, 20), requested: matrix.ImageShape{Channels: 3, Height: 4},
			expected: matrix.ImageShape{Channels: 3, Height: 4, Width: 8}},
		{files: map[string]string{"a.png": encodeGreyPNG(t, 3, 3, 0), "b.png": encodeGreyPNG(t, 5, 4, 0)},
			expected: matrix.ImageShape{Channels: 1, Height: 5, Width: 4}},
		{files: lateColour, expected: matrix.ImageShape{Channels: 3, Height: 1, Width: 1}},
	} {
		actual := mustRead(t, writeTempDirectory(t, c.files), Options{Image: c.requested})
		assert.Equal(t, c.expected, actual.Image)
		assert.Equal(t, len(c.files), actual.Len())
		assert.Nil(t, actual.Labels)
	}
}

func TestOpen_AppliesPixelMaxTo16BitImages(t *testing.T) {
	path := writeTempFile(t, "a.png", encodeUniformPNG(t, image.NewGray16(image.Rect(0, 0, 1, 1)), color.Gray16{819}))
	assert.Equal(t, []byte{51}, mustRead(t, path, Options{PixelMax: 4095}).Pixels, "819 × 255 / 4095")
	_, err := readAll(path, Options{PixelMax: 255})
	requireErrorContainsAll(t, err, "819", "`pixel_max: 255`")
}

func TestOpen_RejectsInvalidImageDirectories(t *testing.T) {
	valid := encodeGreyPNG(t, 2, 2, 0)
	oversized := []byte(valid)
	const typeOffset, widthOffset, heightOffset, checksumOffset = 12, 16, 20, 29 // in a PNG, of its IHDR chunk's fields
	binary.BigEndian.PutUint32(oversized[widthOffset:], 65536)
	binary.BigEndian.PutUint32(oversized[heightOffset:], 65536)
	binary.BigEndian.PutUint32(oversized[checksumOffset:], crc32.ChecksumIEEE(oversized[typeOffset:checksumOffset]))
	truncated := valid[:45] // The header is complete, and the pixels are not.
	for _, c := range []struct {
		files                 map[string]string
		expected              []string
		isValidSecondaryInput bool // With Options.IsSecondaryInput, the images are read without labels.
	}{
		{files: map[string]string{"a.png": valid, "b.png": truncated, "c.png": truncated},
			expected: []string{`"b.png"`, `corrupt`}},
		{files: map[string]string{"a.jpg": "<html>"}, expected: []string{`"a.jpg"`, `neither PNG nor JPEG`}},
		{files: map[string]string{"a.png": string(oversized)}, expected: []string{"65536×65536", "100,000,000"}},
		{files: map[string]string{"a.png": encodeGreyPNG(t, 1, MaxImageSide+1, 0)}, expected: []string{"65,535 a side"}},
		{files: map[string]string{"a.tif": "x"}, expected: []string{`no PNG or JPEG`, `"a.tif"`}},
		{files: map[string]string{"a.png": valid, "cat/b.png": valid}, expected: []string{`"a.png"`, `beside`, `"cat"`},
			isValidSecondaryInput: true},
		{files: map[string]string{"Train/cat/a.png": valid, "val/cat/b.png": valid},
			expected: []string{"splits, not classes", "Train as the data"}, isValidSecondaryInput: true},
	} {
		directory := writeTempDirectory(t, c.files)
		_, err := readAll(directory, Options{})
		requireErrorContainsAll(t, err, c.expected...)
		actual, err := readAll(directory, Options{IsSecondaryInput: true})
		assert.Equal(t, c.isValidSecondaryInput, err == nil, "%s: %v", c.expected, err)
		assert.Nil(t, actual.Labels, c.expected)
	}
}
