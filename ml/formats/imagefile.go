package formats

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"slices"

	"github.com/bep/imagemeta"

	"github.com/isosweep/isosweep/ml/matrix"
)

// imageFile is an open image file whose header has been read.
type imageFile struct {
	*os.File
	image.Config
	orientation orientation
	decoder     func(io.Reader) (image.Image, error)
}

// openImageFile opens a PNG or JPEG file. The magic number selects the decoder, because a PNG is often named .jpg.
func openImageFile(path string) (*imageFile, error) {
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	opened := &imageFile{File: file}
	if err := opened.readHeader(); err != nil {
		file.Close()
		return nil, err
	}
	return opened, nil
}

func (f *imageFile) readHeader() (err error) {
	r := bufio.NewReader(f.File)
	start, _ := r.Peek(2)
	switch string(start) {
	case "\x89P":
		f.decoder = png.Decode
		f.Config, err = png.DecodeConfig(r)
	case "\xff\xd8":
		f.decoder = jpeg.Decode
		f.Config, err = jpeg.DecodeConfig(r)
		f.readOrientation()
	default:
		return errors.New("this is neither PNG nor JPEG, despite its extension; save it as one, or remove it")
	}
	if err != nil || f.Width*f.Height == 0 {
		return wrapImageError(err)
	}
	return validateImageSize(f.Height, f.Width)
}

func validateImageSize(height, width int) error {
	if multiplySizes(height, width) > MaxImagePixels || max(height, width) > MaxImageSide {
		return fmt.Errorf("an image of %d×%d exceeds the limit of %s pixels, or %s a side; "+
			"scale it down, or cut it into tiles",
			height, width, formatCount(MaxImagePixels), formatCount(MaxImageSide))
	}
	return nil
}

// wrapImageError explains a decoder's error. A nil err means that the image has no pixels.
func wrapImageError(err error) error {
	if errors.As(err, new(jpeg.UnsupportedError)) || errors.As(err, new(png.UnsupportedError)) {
		return fmt.Errorf("the image uses a feature that is not supported (%w); convert it to an RGB or grey PNG or JPEG", err)
	}
	if err == nil {
		err = errors.New("it has no pixels")
	}
	return fmt.Errorf("the image is corrupt or truncated (%w); save it again, or remove it", err)
}

// readOrientation sets f.orientation from a JPEG's EXIF tag. Like an image viewer, it ignores corrupt metadata.
func (f *imageFile) readOrientation() {
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: f.newReader(), ImageFormat: imagemeta.JPEG, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if value, ok := tag.Value.(uint16); ok && value <= 8 {
				f.orientation = orientation(value)
			}
			return imagemeta.ErrStopWalking
		},
	})
}

// newReader returns a reader of the whole file that is independent of the file's offset.
func (f *imageFile) newReader() *io.SectionReader { return io.NewSectionReader(f.File, 0, 1<<62) }

// getUprightSize returns the height and width of the image after its EXIF orientation is applied.
func (f *imageFile) getUprightSize() matrix.ImageShape {
	if f.orientation.swapsAxes() {
		return matrix.ImageShape{Height: f.Width, Width: f.Height}
	}
	return matrix.ImageShape{Height: f.Height, Width: f.Width}
}

// hasColorModel reports whether the file's colour model is one of models.
func (f *imageFile) hasColorModel(models ...color.Model) bool {
	_, isPalette := f.ColorModel.(color.Palette) // A palette is a slice, which is not comparable.
	return !isPalette && slices.Contains(models, f.ColorModel)
}

// is16Bit reports whether the file has 16 bits in each sample.
func (f *imageFile) is16Bit() bool {
	return f.hasColorModel(color.Gray16Model, color.RGBA64Model, color.NRGBA64Model)
}

// decodeUnconverted decodes the image without any conversion.
func (f *imageFile) decodeUnconverted() (image.Image, error) {
	decoded, err := f.decoder(bufio.NewReader(f.newReader()))
	if err != nil {
		return nil, wrapImageError(err)
	}
	return decoded, nil
}

// decode returns the image as opaque 8-bit RGBA, and the conversions that this took. It does not apply the orientation.
func (f *imageFile) decode(options Options) (*image.RGBA, imageConversions, error) {
	decoded, err := f.decodeUnconverted()
	if err != nil {
		return nil, 0, err
	}
	var conversions imageConversions
	if f.is16Bit() {
		if options.PixelMax == 0 {
			conversions = reducedTo8Bits
		}
		if options.PixelMax > 0 || options.BitDepth < MaxBitDepth {
			decoded, err = reduceTo8Bits(decoded, options)
		}
		if err != nil {
			return nil, 0, err
		}
	}
	opaque, applied := compositeOnWhite(decoded)
	return opaque, conversions | applied, nil
}

// reduceTo8Bits maps the samples of a 16-bit image from [0, pixelMax] to [0, 255]. pixelMax is options.PixelMax, or
// else the largest value of options.BitDepth bits.
func reduceTo8Bits(source image.Image, options Options) (image.Image, error) {
	pixelMax := cmp.Or(options.PixelMax, float64(computePixelMax(options.BitDepth)))
	bounds := source.Bounds()
	out := image.NewNRGBA(bounds)
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			c := color.NRGBA64Model.Convert(source.At(x, y)).(color.NRGBA64)
			if brightest := max(c.R, c.G, c.B); float64(brightest) > pixelMax {
				return nil, fmt.Errorf("a pixel is %d, which exceeds %s; set a higher value",
					brightest, options.FormatSetting("pixel_max", fmt.Sprint(pixelMax)))
			}
			level := func(value uint16) byte { return byte(float64(value)*255/pixelMax + 0.5) }
			out.SetNRGBA(x, y, color.NRGBA{level(c.R), level(c.G), level(c.B), byte(c.A >> 8)})
		}
	}
	return out, nil
}
