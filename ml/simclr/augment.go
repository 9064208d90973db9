package simclr

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
)

// Augmentation selects the random transformations that turn an image into a view.
type Augmentation string

const (
	// PaperAugmentation crops and flips. It then blurs a grayscale image, or distorts the colors of an RGB image.
	PaperAugmentation Augmentation = ""
	// DigitsAugmentation crops, rotates, blurs, jitters and erases a square. It never flips, since a mirrored symbol is
	// a different symbol.
	DigitsAugmentation Augmentation = "digits"
	// ObjectsAugmentation is DigitsAugmentation with a flip instead of the rotation.
	ObjectsAugmentation Augmentation = "objects"
)

// These constants apply only to DigitsAugmentation and ObjectsAugmentation.
const (
	minStrongCropArea  = 0.4
	maxRotationRadians = 20 * math.Pi / 180
	eraseProbability   = 0.5
	// erasedSideFraction is the side of the erased square, as a fraction of the image's shorter side.
	erasedSideFraction = 0.35
)

const (
	rgbChannelCount = 3
	// The minimum fraction of the area that a crop covers. Smaller grayscale crops can be matched by brightness alone.
	minGrayCropArea, minColorCropArea = 0.6, 0.3
	// Color jitter scales brightness, contrast and saturation by 1 ± maxJitter, and shifts the hue by up to ±maxHueShift turns.
	maxJitter, maxHueShift = 0.4, 0.1
	flipProbability        = 0.5
	// The range of the blur's standard deviation, in pixels.
	minBlurSigma, maxBlurSigma = 0.1, 2
	jitterProbability          = 0.8
	grayscaleProbability       = 0.2
)

// augmenter generates random views of channel-major images.
type augmenter struct {
	shape       matrix.ImageShape
	minCropArea float64
	// If shouldRotate is set, a crop is rotated instead of flipped.
	shouldRotate, shouldBlur, shouldErase bool
	grayJitterProbability                 float64
	scratch                               []float32
}

func newAugmenter(shape matrix.ImageShape, options Options) *augmenter {
	switch {
	case options.Augmentation != PaperAugmentation:
		return &augmenter{
			shape: shape, minCropArea: minStrongCropArea,
			shouldRotate: options.Augmentation == DigitsAugmentation, shouldBlur: true, shouldErase: true,
			grayJitterProbability: cmp.Or(options.GreyJitter, jitterProbability),
		}
	case shape.Channels == rgbChannelCount:
		return &augmenter{shape: shape, minCropArea: minColorCropArea}
	}
	return &augmenter{shape: shape, minCropArea: minGrayCropArea, shouldBlur: true, grayJitterProbability: options.GreyJitter}
}

// writeView writes a random view of src to dst. A disabled transformation draws nothing from rng.
func (a *augmenter) writeView(dst, src []float32, rng *rand.Rand) {
	box := sampleCropBox(a.shape, a.minCropArea, rng)
	if a.shouldRotate {
		a.writeRotatedCrop(dst, src, box, sampleUniform(rng, -maxRotationRadians, maxRotationRadians))
	} else {
		a.resizedCrop(dst, src, box, rng.Float64() < flipProbability)
	}
	if a.shouldBlur {
		a.blur(dst, sampleUniform(rng, minBlurSigma, maxBlurSigma))
	}
	if a.shape.Channels == rgbChannelCount {
		distortColors(splitChannels(dst), rng)
	} else if rng.Float64() < a.grayJitterProbability {
		brightness, contrast := sampleUniform(rng, 1-maxJitter, 1+maxJitter), sampleUniform(rng, 1-maxJitter, 1+maxJitter)
		jitterGray(dst, float32(brightness), float32(contrast))
	}
	if a.shouldErase && rng.Float64() < eraseProbability {
		a.eraseSquare(dst, rng)
	}
}

// distortColors jitters image with jitterProbability, and then converts it to gray with grayscaleProbability.
func distortColors(image rgbImage, rng *rand.Rand) {
	if rng.Float64() < jitterProbability {
		adjustments := [4]func(rgbImage, float32){
			rgbImage.adjustBrightness, rgbImage.adjustContrast, rgbImage.adjustSaturation, rgbImage.adjustHue,
		}
		for _, i := range rng.Perm(len(adjustments)) {
			amount := sampleUniform(rng, 1-maxJitter, 1+maxJitter)
			if i == len(adjustments)-1 { // adjustHue takes a shift instead of a factor.
				amount = sampleUniform(rng, -maxHueShift, maxHueShift)
			}
			adjustments[i](image, float32(amount))
		}
	}
	if rng.Float64() < grayscaleProbability {
		image.adjustSaturation(0)
	}
}

// eraseSquare sets all channels to 0 in a square at a random position inside image.
func (a *augmenter) eraseSquare(image []float32, rng *rand.Rand) {
	s := a.shape
	side := int(math.Round(erasedSideFraction * float64(min(s.Height, s.Width))))
	top, left := rng.IntN(s.Height-side+1), rng.IntN(s.Width-side+1)
	for c := range s.Channels {
		for y := top; y < top+side; y++ {
			start := (c*s.Height+y)*s.Width + left
			clear(image[start : start+side])
		}
	}
}

func sampleUniform(rng *rand.Rand, low, high float64) float64 { return low + (high-low)*rng.Float64() }

type cropBox struct{ top, left, height, width int }

// sampleCropBox draws an area and an aspect ratio from 3:4 to 4:3. After 10 draws that do not fit, it returns the full image.
func sampleCropBox(s matrix.ImageShape, minArea float64, rng *rand.Rand) cropBox {
	for range 10 {
		area := float64(s.Height*s.Width) * sampleUniform(rng, minArea, 1)
		aspect := math.Pow(4.0/3, sampleUniform(rng, -1, 1))
		height, width := int(math.Round(math.Sqrt(area/aspect))), int(math.Round(math.Sqrt(area*aspect)))
		if height >= 1 && width >= 1 && height <= s.Height && width <= s.Width {
			return cropBox{rng.IntN(s.Height - height + 1), rng.IntN(s.Width - width + 1), height, width}
		}
	}
	return cropBox{0, 0, s.Height, s.Width}
}

// interpolation is a linear interpolation between the coordinates low and high. weight is the coefficient of high.
type interpolation struct {
	low, high int
	weight    float32
}

// listInterpolations resizes the coordinates [from, from+length) of one axis to out samples.
func listInterpolations(from, length, out int) []interpolation {
	samples := make([]interpolation, out)
	for i := range samples {
		source := max(0, (float64(i)+0.5)*float64(length)/float64(out)-0.5)
		samples[i] = interpolation{from + int(source), from + min(int(source)+1, length-1), float32(source - math.Floor(source))}
	}
	return samples
}

func (a *augmenter) resizedCrop(dst, src []float32, b cropBox, flip bool) {
	s := a.shape
	rows, columns := listInterpolations(b.top, b.height, s.Height), listInterpolations(b.left, b.width, s.Width)
	if flip {
		slices.Reverse(columns)
	}
	for c := range s.Channels {
		for y, row := range rows {
			above, below := src[(c*s.Height+row.low)*s.Width:], src[(c*s.Height+row.high)*s.Width:]
			out := dst[(c*s.Height+y)*s.Width:]
			for x, column := range columns {
				out[x] = interpolateBilinear(above, below, column, row.weight)
			}
		}
	}
}

// interpolateAt returns the interpolation at coordinate, which is clamped to an axis of length pixels.
func interpolateAt(coordinate float32, length int) interpolation {
	low := int(coordinate)
	switch {
	case coordinate <= 0:
		return interpolation{}
	case low >= length-1:
		return interpolation{low: length - 1, high: length - 1}
	}
	return interpolation{low: low, high: low + 1, weight: coordinate - float32(low)}
}

// writeRotatedCrop rotates src counterclockwise by angle radians about the center of b, and resizes the box b of the
// result to fill dst. It interpolates only once, and repeats the edge pixels of src where the box extends beyond them.
func (a *augmenter) writeRotatedCrop(dst, src []float32, b cropBox, angle float64) {
	height, width := a.shape.Height, a.shape.Width
	sin, cos := float32(math.Sin(angle)), float32(math.Cos(angle))
	scaleX, scaleY := float32(b.width)/float32(width), float32(b.height)/float32(height)
	centerX, centerY := float32(b.left)+float32(b.width-1)/2, float32(b.top)+float32(b.height-1)/2
	for y := range height {
		offsetY := (float32(y) - float32(height-1)/2) * scaleY
		for x := range width {
			offsetX := (float32(x) - float32(width-1)/2) * scaleX
			column := interpolateAt(centerX+cos*offsetX-sin*offsetY, width)
			row := interpolateAt(centerY+sin*offsetX+cos*offsetY, height)
			for channelStart := 0; channelStart < len(src); channelStart += height * width {
				above, below := src[channelStart+row.low*width:], src[channelStart+row.high*width:]
				dst[channelStart+y*width+x] = interpolateBilinear(above, below, column, row.weight)
			}
		}
	}
}

// interpolateBilinear interpolates at column in two image rows, and then between the rows. belowWeight is the coefficient of below.
func interpolateBilinear(above, below []float32, column interpolation, belowWeight float32) float32 {
	upper := lerp(above[column.low], above[column.high], column.weight)
	lower := lerp(below[column.low], below[column.high], column.weight)
	return lerp(upper, lower, belowWeight)
}

func lerp(from, to, weight float32) float32 { return from + (to-from)*weight }

// blur applies a 3×3 Gaussian kernel, and mirrors the image at its edges.
func (a *augmenter) blur(image []float32, sigma float64) {
	height, width := a.shape.Height, a.shape.Width
	// side is the weight of each outer tap of the normalized 3-tap kernel.
	side := float32(1 / (2 + math.Exp(0.5/(sigma*sigma))))
	// findNeighbors returns i-1 and i+1, reflected into [0, n).
	findNeighbors := func(i, n int) (before, after int) { return min(max(i-1, 1-i), n-1), max(min(i+1, 2*n-3-i), 0) }
	a.scratch = append(a.scratch[:0], image...)
	for first := 0; first < len(image); first += width {
		for x := range width {
			before, after := findNeighbors(x, width)
			a.scratch[first+x] = lerp(image[first+x], (image[first+before]+image[first+after])/2, 2*side)
		}
	}
	for row := range len(image) / width {
		y := row % height
		before, after := findNeighbors(y, height)
		for i := row * width; i < (row+1)*width; i++ {
			image[i] = lerp(a.scratch[i], (a.scratch[i+(before-y)*width]+a.scratch[i+(after-y)*width])/2, 2*side)
		}
	}
}
