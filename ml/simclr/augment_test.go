package simclr

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

func TestWriteRotatedCrop_QuarterTurnPermutesPixels(t *testing.T) {
	a := augmenter{shape: matrix.ImageShape{Channels: 1, Height: 3, Width: 3}}
	image := []float32{
		1, 2, 3,
		4, 5, 6,
		7, 8, 9,
	}
	expected := []float32{
		3, 6, 9,
		2, 5, 8,
		1, 4, 7,
	}
	actual := make([]float32, len(image))
	a.writeRotatedCrop(actual, image, cropBox{height: 3, width: 3}, math.Pi/2)
	mltest.AssertNear(t, "view", actual, expected, 1e-6)
}

// Bilinear interpolation is exact on a linear image. Channel 0 holds each pixel's column and channel 1 its row, so a view
// holds the coordinates that it reads. The test computes them in polar form, clamped to the image.
func TestWriteRotatedCrop_MatchesPolarCoordinates(t *testing.T) {
	const height, width, angle = 9, 12, 0.3
	const pixelCount = height * width
	a := augmenter{shape: matrix.ImageShape{Channels: 2, Height: height, Width: width}}
	box := cropBox{top: 0, left: 3, height: 6, width: 9} // It touches two edges, so the rotated box leaves the image.
	const centerRow, centerColumn = 2.5, 7               // The box covers rows 0 to 5 and columns 3 to 11.
	image, expected := make([]float32, 2*pixelCount), make([]float32, 2*pixelCount)
	for pixel := range pixelCount {
		row, column := float64(pixel/width), float64(pixel%width)
		image[pixel], image[pixelCount+pixel] = float32(column), float32(row)
		offsetX := ((column+0.5)/width - 0.5) * float64(box.width)
		offsetY := ((row+0.5)/height - 0.5) * float64(box.height)
		radius, direction := math.Hypot(offsetX, offsetY), math.Atan2(offsetY, offsetX)+angle
		expected[pixel] = float32(min(max(centerColumn+radius*math.Cos(direction), 0), width-1))
		expected[pixelCount+pixel] = float32(min(max(centerRow+radius*math.Sin(direction), 0), height-1))
	}
	actual := make([]float32, len(image))
	a.writeRotatedCrop(actual, image, box, angle)
	mltest.AssertNear(t, "coordinates", actual, expected, 1e-5)
}

func TestEraseSquare_ClearsOneSquareInAllChannels(t *testing.T) {
	const height, width = 20, 23
	const side = 7 // 0.35 of the shorter side.
	a := augmenter{shape: matrix.ImageShape{Channels: 3, Height: height, Width: width}}
	rng := random.Stream(0, "erase", 0)
	tops, lefts := map[int]bool{}, map[int]bool{}
	for range 300 {
		actual := slices.Repeat([]float32{1}, a.shape.Size())
		a.eraseSquare(actual, rng)
		corner := slices.Index(actual, 0)
		top, left := corner/width, corner%width
		tops[top], lefts[left] = true, true
		expected := make([]float32, len(actual))
		for i := range expected {
			row, column := i/width%height, i%width
			if row < top || row >= top+side || column < left || column >= left+side {
				expected[i] = 1
			}
		}
		require.Equal(t, expected, actual)
	}
	assert.Len(t, tops, height-side+1)
	assert.Len(t, lefts, width-side+1)
}

const viewCount = 2000

// sampleViews returns viewCount views of a grayscale image of 12 × 12 pixels, in which every row equals imageRow.
func sampleViews(options Options, imageRow [12]float32) [][]float32 {
	a := newAugmenter(matrix.ImageShape{Channels: 1, Height: len(imageRow), Width: len(imageRow)}, options)
	image := slices.Repeat(imageRow[:], len(imageRow))
	rng := random.Stream(0, "views", 0)
	views := make([][]float32, viewCount)
	for i := range views {
		views[i] = make([]float32, len(image))
		a.writeView(views[i], image, rng)
	}
	return views
}

// On a uniform image, only the brightness factor changes the level, and only erasing writes a 0.
func TestWriteView_JittersAndErasesAtExpectedRates(t *testing.T) {
	const level = 0.5
	for name, c := range map[string]struct {
		options               Options
		jitterRate, eraseRate float64
	}{
		"paper":               {options: Options{GreyJitter: 0.3}, jitterRate: 0.3, eraseRate: 0},
		"digits":              {options: Options{Augmentation: DigitsAugmentation}, jitterRate: 0.8, eraseRate: 0.5},
		"objects":             {options: Options{Augmentation: ObjectsAugmentation}, jitterRate: 0.8, eraseRate: 0.5},
		"explicit GreyJitter": {options: Options{Augmentation: DigitsAugmentation, GreyJitter: 0.3}, jitterRate: 0.3, eraseRate: 0.5},
	} {
		var brightnessFactors []float32
		var erasedCount float64
		for _, view := range sampleViews(c.options, [12]float32(slices.Repeat([]float32{level}, 12))) {
			if viewLevel := slices.Max(view); viewLevel != level {
				brightnessFactors = append(brightnessFactors, viewLevel/level)
			}
			if slices.Contains(view, 0) {
				erasedCount++
			}
		}
		assert.InDelta(t, c.jitterRate, float64(len(brightnessFactors))/viewCount, 0.04, name)
		assert.InDelta(t, c.eraseRate, erasedCount/viewCount, 0.04, name)
		assert.InDelta(t, 1-0.4, slices.Min(brightnessFactors), 0.01, name)
		assert.InDelta(t, 1+0.4, slices.Max(brightnessFactors), 0.01, name)
	}
}

// The image gets brighter to the right. Only a flip reverses that direction, and only a rotation makes its rows differ.
func TestWriteView_EitherFlipsOrRotates(t *testing.T) {
	ramp := [12]float32{0.30, 0.32, 0.34, 0.36, 0.38, 0.40, 0.42, 0.44, 0.46, 0.48, 0.50, 0.52}
	for augmentation, expected := range map[Augmentation]struct{ flipRate, rotationRate float64 }{
		DigitsAugmentation:  {flipRate: 0, rotationRate: 1},
		ObjectsAugmentation: {flipRate: 0.5, rotationRate: 0},
	} {
		isErased := func(view []float32) bool { return slices.Contains(view, 0) }
		views := slices.DeleteFunc(sampleViews(Options{Augmentation: augmentation}, ramp), isErased)
		var flipRate, rotationRate float64
		for _, view := range views {
			firstRow, lastRow := view[:len(ramp)], view[len(view)-len(ramp):]
			if firstRow[0] > firstRow[len(ramp)-1] {
				flipRate += 1 / float64(len(views))
			}
			if !slices.Equal(firstRow, lastRow) {
				rotationRate += 1 / float64(len(views))
			}
		}
		assert.InDelta(t, expected.flipRate, flipRate, 0.05, augmentation)
		assert.InDelta(t, expected.rotationRate, rotationRate, 0.001, augmentation)
	}
}

func TestWriteView_ConvertsOneFifthOfColorViewsToGray(t *testing.T) {
	orangePixel := []float32{0.7, 0.4, 0.1}
	for _, augmentation := range []Augmentation{DigitsAugmentation, ObjectsAugmentation} {
		a := newAugmenter(matrix.ImageShape{Channels: 3, Height: 1, Width: 1}, Options{Augmentation: augmentation})
		rng := random.Stream(0, "views", 0)
		view := make([]float32, len(orangePixel))
		var grayCount float64
		for range viewCount {
			a.writeView(view, orangePixel, rng)
			if slices.Min(view) == slices.Max(view) {
				grayCount++
			}
		}
		assert.InDelta(t, 0.2, grayCount/viewCount, 0.04, augmentation)
	}
}
