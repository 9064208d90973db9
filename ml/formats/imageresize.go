package formats

import (
	"fmt"
	"image"

	"golang.org/x/image/draw"

	"github.com/isosweep/isosweep/ml/matrix"
)

// imageConversions is a bit set of the conversions that were applied to an image.
type imageConversions uint8

// The order of the bits matches the order of the messages in addWarnings.
const (
	composited imageConversions = 1 << iota
	reducedTo8Bits
	reoriented
	scaled
	stretched
	convertedToGrey
)

// addWarnings adds a warning for each conversion in c. shape is the target shape, and formatLocation names the image.
func (c imageConversions) addWarnings(shape matrix.ImageShape, options Options, warnings *warningList, formatLocation func() string) {
	if c == 0 {
		return
	}
	size := fmt.Sprintf("%d×%d", shape.Height, shape.Width)
	for bit, text := range []string{
		"transparent images are composited on white",
		fmt.Sprintf("16-bit images are read as 8 bits, with %d as white; %s sets another value",
			computePixelMax(options.BitDepth), options.FormatSetting("pixel_max", "N")),
		"images are rotated or mirrored according to their EXIF tags",
		"images are resized to " + size + options.formatAdvice("; %s sets the size", "size", "N"),
		"images with another aspect ratio are stretched to " + size + ", not cropped",
		"colour images are read as grey",
	} {
		if c&(1<<bit) != 0 {
			warnings.addRecurring(text, formatLocation)
		}
	}
}

// orientation is the value of the EXIF Orientation tag, from 1 (upright) to 8, or 0 if there is no tag.
type orientation uint8

func (o orientation) swapsAxes() bool { return o >= 5 }

// computeStrides returns the offset in stored.Pix of the upright image's top left pixel, and the signed distances in
// bytes to the next pixel in the same row and in the same column.
func (o orientation) computeStrides(stored *image.RGBA) (start, columnStride, rowStride int) {
	columnStride, rowStride = 4, stored.Stride
	if o == 2 || o == 3 || o == 7 || o == 8 { // The stored columns are in reverse order.
		start += (stored.Rect.Dx() - 1) * columnStride
		columnStride = -columnStride
	}
	if o == 3 || o == 4 || o == 6 || o == 7 { // The stored rows are in reverse order.
		start += (stored.Rect.Dy() - 1) * rowStride
		rowStride = -rowStride
	}
	if o.swapsAxes() {
		columnStride, rowStride = rowStride, columnStride
	}
	return start, columnStride, rowStride
}

// compositeOnWhite converts src to opaque RGBA over a white background. It returns an opaque *image.RGBA without copying.
func compositeOnWhite(src image.Image) (*image.RGBA, imageConversions) {
	isOpaque := true
	if src, ok := src.(interface{ Opaque() bool }); ok {
		isOpaque = src.Opaque()
	}
	if opaque, ok := src.(*image.RGBA); ok && isOpaque {
		return opaque, 0
	}
	opaque := image.NewRGBA(src.Bounds())
	if isOpaque {
		draw.Draw(opaque, opaque.Rect, src, image.Point{}, draw.Src)
		return opaque, 0
	}
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, src, image.Point{}, draw.Over)
	return opaque, composited
}

func hasColour(opaque *image.RGBA) bool {
	for pix := opaque.Pix; len(pix) >= 4; pix = pix[4:] {
		if pix[0] != pix[1] || pix[1] != pix[2] {
			return true
		}
	}
	return false
}

// resampleImage applies exifOrientation to an opaque image, resizes it to shape, and writes it to dst in channel-major
// order. Like Pillow, it resizes with an antialiased bilinear filter and converts to grey by the ITU-R BT.601 luma.
func resampleImage(
	dst []byte, shape matrix.ImageShape, opaque *image.RGBA, exifOrientation orientation,
) (conversions imageConversions) {
	if exifOrientation > 1 {
		conversions |= reoriented
	}
	target := image.Rect(0, 0, shape.Width, shape.Height)
	if exifOrientation.swapsAxes() {
		target = image.Rect(0, 0, shape.Height, shape.Width)
	}
	if opaque.Rect != target {
		conversions |= scaled
		const maxStretch = 1.05 // A smaller change of the aspect ratio gets no warning.
		ratio := multiplySizes(opaque.Rect.Dx(), target.Dy()) / multiplySizes(opaque.Rect.Dy(), target.Dx())
		if max(ratio, 1/ratio) > maxStretch {
			conversions |= stretched
		}
		resampled := image.NewRGBA(target)
		draw.BiLinear.Scale(resampled, target, opaque, opaque.Rect, draw.Src, nil)
		opaque = resampled
	}
	if shape.Channels == 1 && hasColour(opaque) {
		conversions |= convertedToGrey
	}
	start, columnStride, rowStride := exifOrientation.computeStrides(opaque)
	plane := shape.Height * shape.Width
	for y := range shape.Height {
		for x := range shape.Width {
			pix := opaque.Pix[start+y*rowStride+x*columnStride:][:3]
			i := y*shape.Width + x
			if shape.Channels == 1 {
				// The weights are 0.299, 0.587 and 0.114 times 2¹⁶, and 1<<15 rounds to the nearest level.
				dst[i] = byte((19595*int(pix[0]) + 38470*int(pix[1]) + 7471*int(pix[2]) + 1<<15) >> 16)
			} else {
				dst[i], dst[plane+i], dst[2*plane+i] = pix[0], pix[1], pix[2]
			}
		}
	}
	return conversions
}

// completeSize fills in a zero height or width of shape so that it has the aspect ratio of reference. If both are zero,
// it copies the size of reference.
func completeSize(shape, reference matrix.ImageShape) (matrix.ImageShape, error) {
	scaleSide := func(side, numerator, denominator int) int {
		return max(1, int(multiplySizes(side, numerator)/float64(denominator)+0.5))
	}
	switch {
	case shape.Height == 0 && shape.Width == 0:
		shape.Height, shape.Width = reference.Height, reference.Width
	case shape.Height == 0:
		shape.Height = scaleSide(shape.Width, reference.Height, reference.Width)
	case shape.Width == 0:
		shape.Width = scaleSide(shape.Height, reference.Width, reference.Height)
	}
	return shape, validateImageSize(shape.Height, shape.Width)
}
