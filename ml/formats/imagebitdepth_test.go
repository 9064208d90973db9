package formats

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// encodeGrey16 returns a 16-bit grey PNG with one row of samples.
func encodeGrey16(t *testing.T, samples ...uint16) string {
	canvas := image.NewGray16(image.Rect(0, 0, len(samples), 1))
	for x, sample := range samples {
		canvas.SetGray16(x, 0, color.Gray16{sample})
	}
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, canvas))
	return file.String()
}

// The bit depth is the smallest of 1, 8, 10, 12, 14 and 16 that holds the brightest sample of all images. A sample
// becomes the 8-bit level round(255 × sample / (2^depth − 1)), or its high byte at a depth of 16.
func TestOpen_InfersBitDepthFromBrightestSample(t *testing.T) {
	const scale8To16 = 257 // 65535 / 255
	for name, c := range map[string]struct {
		dark, bright   uint16 // the samples of two one-pixel images
		expectedDepth  int
		expectedLevels []byte
	}{
		"binary mask":           {dark: 0, bright: 1, expectedDepth: 1, expectedLevels: []byte{0, 255}},
		"7 bits round up to 8":  {dark: 3, bright: 127, expectedDepth: 8, expectedLevels: []byte{3, 127}},
		"largest 10-bit sample": {dark: 200, bright: 1023, expectedDepth: 10, expectedLevels: []byte{50, 255}},
		"12-bit sample":         {dark: 200, bright: 4000, expectedDepth: 12, expectedLevels: []byte{12, 249}},
		"largest 14-bit sample": {dark: 200, bright: 16383, expectedDepth: 14, expectedLevels: []byte{3, 255}},
		"16-bit sample":         {dark: 200, bright: 40000, expectedDepth: 16, expectedLevels: []byte{0, 156}},
		// The exception: these would fit 10 bits, but samples that are all multiples of 257 are 8-bit levels in 16 bits.
		"scaled 8-bit levels": {dark: 1 * scale8To16, bright: 3 * scale8To16, expectedDepth: 16, expectedLevels: []byte{1, 3}},
	} {
		files := map[string]string{"1.png": encodeGrey16(t, c.dark), "2.png": encodeGrey16(t, c.bright)}
		actual := mustRead(t, writeTempDirectory(t, files), Options{})
		assert.Equal(t, c.expectedDepth, actual.BitDepth, name)
		assert.Equal(t, c.expectedLevels, actual.Pixels, name)
	}
}

// At a depth of 16 bits, an image whose samples differ by less than 257 loses its contrast in 8 bits. That is an error
// if it applies to more than half of the images, unless Options.PixelMax is set.
func TestOpen_RejectsImagesIfMostLoseContrast(t *testing.T) {
	dark := encodeGrey16(t, 3, 127)
	saturated := encodeGrey16(t, 3, 65535) // raises the depth of all images to 16 bits
	offset := encodeGrey16(t, 32768, 32868)
	for _, files := range []map[string]string{{"1.png": saturated, "2.png": dark, "3.png": dark}, {"1.png": offset}} {
		path := writeTempDirectory(t, files)
		_, err := readAll(path, Options{})
		requireErrorContainsAll(t, err, "vary too little", "`pixel_max: 65535`")
		mustRead(t, path, Options{PixelMax: 65535})
	}
	darkMinority := map[string]string{"1.png": dark, "2.png": saturated, "3.png": saturated}
	mustRead(t, writeTempDirectory(t, darkMinority), Options{})
}

// A secondary input, such as a test image, must be scaled as the training images were. Their depth is Options.BitDepth.
func TestOpen_RequiresBitDepthForSecondaryInput(t *testing.T) {
	darkPath := writeTempFile(t, "dark.png", encodeGrey16(t, 200))
	actual := mustRead(t, darkPath, Options{IsSecondaryInput: true, BitDepth: 12})
	assert.Equal(t, []byte{12}, actual.Pixels, "200 × 255 / 4095")

	// Without a depth, 200 may be a bright 8-bit sample or a dark 16-bit sample.
	_, err := readAll(darkPath, Options{IsSecondaryInput: true})
	requireErrorContainsAll(t, err, "is 200", "`pixel_max: 255`", "`pixel_max: 65535`")

	over10BitsPath := writeTempFile(t, "bright.png", encodeGrey16(t, 1100))
	_, err = readAll(over10BitsPath, Options{IsSecondaryInput: true, BitDepth: 10})
	requireErrorContainsAll(t, err, "1100", "`pixel_max: 1023`")
}

func TestOpen_NamesUnsupportedJPEGFeature(t *testing.T) {
	// image/jpeg needs the "Adobe" APP14 segment to tell the colour model of four channels. Renaming it hides the segment.
	file := bytes.Replace(readTestFile(t, referenceDirectory+"images/cmyk.jpg"), []byte("Adobe"), []byte("Other"), 1)
	_, err := readAll(writeTempFile(t, "cmyk.jpg", file), Options{})
	requireErrorContainsAll(t, err, "feature that is not supported", "Adobe", "RGB")
}
