package formats

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"math/bits"
	"strconv"
)

// MaxBitDepth is the number of bits in a sample of a 16-bit image file.
const MaxBitDepth = 16

// computePixelMax returns the largest value that bitDepth bits hold.
func computePixelMax(bitDepth int) int { return 1<<bitDepth - 1 }

// sampleRange summarises the colour samples of some 16-bit images.
type sampleRange struct {
	brightest uint16
	// contrasts holds, for each image, the difference between the brightest and the darkest sample.
	contrasts []uint16
	// hasDistinctBytes is true if the two bytes of some sample differ. They are equal in 8-bit data that was
	// scaled to 16 bits, because that multiplies each sample by 257 (0x0101).
	hasDistinctBytes bool
}

// measureSamples returns the sampleRange of one image.
func measureSamples(decoded image.Image) (s sampleRange) {
	bounds := decoded.Bounds()
	darkest := uint16(math.MaxUint16)
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			c := color.NRGBA64Model.Convert(decoded.At(x, y)).(color.NRGBA64)
			s.brightest = max(s.brightest, c.R, c.G, c.B)
			darkest = min(darkest, c.R, c.G, c.B)
			s.hasDistinctBytes = s.hasDistinctBytes || c.R%257 != 0 || c.G%257 != 0 || c.B%257 != 0
		}
	}
	s.contrasts = []uint16{s.brightest - darkest}
	return s
}

// mostImagesLoseContrast reports whether more than half of the images vary, but by less than one 8-bit level.
func (s sampleRange) mostImagesLoseContrast() bool {
	pixelMax := computePixelMax(s.getBitDepth())
	lostCount := 0
	for _, contrast := range s.contrasts {
		if contrast > 0 && math.MaxUint8*int(contrast) < pixelMax {
			lostCount++
		}
	}
	return 2*lostCount > len(s.contrasts)
}

// getBitDepth returns the smallest of 1, 8, 10, 12, 14 and 16 bits that holds the samples, or 0 without any.
// For 8-bit data that was scaled to 16 bits it returns 16, however dark the images are.
func (s sampleRange) getBitDepth() int {
	bitCount := bits.Len16(s.brightest)
	switch {
	case len(s.contrasts) == 0:
		return 0
	case !s.hasDistinctBytes:
		return MaxBitDepth
	case bitCount == 1:
		return 1
	}
	return max(8, bitCount+bitCount%2)
}

// inferBitDepth sets r.options.BitDepth from the brightest sample of all 16-bit images, so that they share one scale.
func (r *imageDirectorySource) inferBitDepth() error {
	var total sampleRange
	for images := range r.chunkImages() {
		ranges := make([]sampleRange, len(images))
		err := r.forEachImage(images, func(i int, file *imageFile) error {
			if !file.is16Bit() {
				return nil
			}
			decoded, err := file.decodeUnconverted()
			if err == nil {
				ranges[i] = measureSamples(decoded)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, s := range ranges {
			total.brightest = max(total.brightest, s.brightest)
			total.contrasts = append(total.contrasts, s.contrasts...)
			total.hasDistinctBytes = total.hasDistinctBytes || s.hasDistinctBytes
		}
		if bits.Len16(total.brightest) > MaxBitDepth-2 && !total.mostImagesLoseContrast() {
			// No later image can change the bit depth.
			break
		}
	}
	r.options.BitDepth = total.getBitDepth()
	pixelMaxSetting := r.options.FormatSetting("pixel_max", strconv.Itoa(computePixelMax(r.options.BitDepth)))
	if total.mostImagesLoseContrast() {
		return fmt.Errorf("the brightest pixel of the 16-bit images is %d, "+
			"and most of them vary too little beside it to show at 8 bits; "+
			"remove the outlying pixels or the offset from the files, or set %s to read them as they are",
			total.brightest, pixelMaxSetting)
	}
	if r.options.IsSecondaryInput && r.options.BitDepth > 0 && r.options.BitDepth < MaxBitDepth {
		return fmt.Errorf("the brightest pixel of the 16-bit images is %d, so they may be dark or use fewer bits; "+
			"give the value of white, as with %s or %s",
			total.brightest, pixelMaxSetting, r.options.FormatSetting("pixel_max", "65535"))
	}
	return nil
}
