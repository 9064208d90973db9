package formats

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"math"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/ml/matrix"
)

// arrayImageSource reads each item of a 3- or 4-dimensional array as an image.
type arrayImageSource struct {
	*itemReader
	options            Options
	warnings           *warningList
	storedShape, shape matrix.ImageShape // of an item in the array, and of a returned row
	channelsLast       bool
	pixelMax           float64 // the value of white

	pendingPixels []byte    // quantized images that were not yet returned, in the array's layout
	nextRow       int       // the index of the first image in pending
	values        []float64 // buffer for decoded elements
	levels        []byte    // buffer for 8-bit pixels
	block         Block
}

func openArrayImageSource(member arrayMember, elementType dtype, options Options, warnings *warningList) (rowSource, error) {
	r := &arrayImageSource{options: options, warnings: warnings, shape: options.Image, pixelMax: options.PixelMax}
	var err error
	r.storedShape, r.channelsLast, err = inferStoredShape(member.dims, options)
	if err != nil {
		return nil, err
	}
	if err := validateImageSize(r.storedShape.Height, r.storedShape.Width); err != nil {
		return nil, err
	}
	if bytes := multiplySizes(r.storedShape.Size(), 8); bytes > MaxInMemoryBytes {
		return nil, fmt.Errorf("an image of %s needs %s bytes, and the limit is %s; scale it down",
			formatDims(member.dims[1:]), formatCount(bytes), formatCount(MaxInMemoryBytes))
	}
	r.shape.Channels = cmp.Or(r.shape.Channels, min(r.storedShape.Channels, 3))
	r.shape, err = completeSize(r.shape, r.storedShape)
	if err != nil {
		return nil, err
	}
	// Open checks this too, but only after inferPixelMax has read the whole array.
	if err := checkTotalSize(Schema{Width: r.shape.Size(), Image: r.shape}, member.dims[0], options); err != nil {
		return nil, err
	}
	if r.pixelMax == 0 {
		r.pixelMax, err = inferPixelMax(member, elementType, options, warnings)
		if err != nil {
			return nil, err
		}
	}
	r.itemReader, err = newItemReader(member, elementType)
	return r, err
}

// inferStoredShape returns the shape of one image in an array of shape dims: N×H×W, N×C×H×W or N×H×W×C.
func inferStoredShape(dims []int, options Options) (shape matrix.ImageShape, channelsLast bool, err error) {
	plainRowAdvice := options.FormatSetting("channels", "none") + " to read each item as a row of numbers"
	switch {
	case len(dims) > 4:
		return shape, false, fmt.Errorf("an array of %s has too many dimensions for images; set %s",
			formatDims(dims), plainRowAdvice)
	case len(dims) == 3 && options.Channels == "" && min(dims[1], dims[2]) <= 3:
		return shape, false, fmt.Errorf("an array of %s does not look like %s; "+
			"set %s, or %s if they are grey images. Save a single image as a[None]",
			formatDims(dims), english.Plural(dims[0], "image", ""), plainRowAdvice, options.FormatSetting("channels", "first"))
	case len(dims) == 3:
		return matrix.ImageShape{Channels: 1, Height: dims[1], Width: dims[2]}, false, nil
	}
	isChannelCount := func(n int) bool { return n == 1 || n == 3 || n == 4 }
	canBeChannelsFirst := isChannelCount(dims[1]) && options.Channels != "last"
	canBeChannelsLast := isChannelCount(dims[3]) && options.Channels != "first"
	switch {
	case canBeChannelsFirst && canBeChannelsLast:
		return shape, false, fmt.Errorf("an array of %s could have its channels first or last; set %s or %s",
			formatDims(dims), options.FormatSetting("channels", "first"), options.FormatSetting("channels", "last"))
	case canBeChannelsFirst:
		return matrix.ImageShape{Channels: dims[1], Height: dims[2], Width: dims[3]}, false, nil
	case canBeChannelsLast:
		return matrix.ImageShape{Channels: dims[3], Height: dims[1], Width: dims[2]}, true, nil
	}
	return shape, false, fmt.Errorf("an array of %s does not have the 1, 3 or 4 channels of images %s; set %s",
		formatDims(dims), cmp.Or(options.Channels, "first or last"), plainRowAdvice)
}

// pixelTolerance is how far rounding may have moved a pixel outside [0, pixelMax], as a fraction of pixelMax.
const pixelTolerance = 1e-3

// inferPixelMax returns the value of white, 1 or 255. It uses the range of the whole array, so that the result depends
// on neither the element type nor the order of the images.
func inferPixelMax(member arrayMember, elementType dtype, options Options, warnings *warningList) (float64, error) {
	const minBrightValue = 64 // If all values are lower, white may not be 255.
	var values []float64
	low, high := math.Inf(1), math.Inf(-1)
	allIntegers := true
	err := forEachItemBlock(member, elementType, func(raw []byte, _ int) error {
		values = decodeElements(values, raw, elementType)
		for _, value := range values {
			if value < low {
				low = value
			}
			if value > high {
				high = value
			}
			if allIntegers && value != math.Trunc(value) {
				allIntegers = false
			}
		}
		if elementType.kind == 'u' && elementType.size == 1 && high >= minBrightValue {
			return io.EOF // No later uint8 can change the result.
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	fitsPixelMax := func(pixelMax float64) bool {
		return low >= -pixelTolerance*pixelMax && high <= (1+pixelTolerance)*pixelMax
	}
	switch {
	case fitsPixelMax(1):
		return 1, nil
	case fitsPixelMax(255) && high >= minBrightValue:
		return 255, nil
	case fitsPixelMax(255) && allIntegers:
		warnings.add("255 is assumed to be white, though the brightest pixel is %g; %s would change that",
			high, options.FormatSetting("pixel_max", fmt.Sprint(high)))
		return 255, nil
	}
	return 0, fmt.Errorf("the array has the shape of images, but its values run from %.6g to %.6g, not from 0 to 1 or 255; "+
		"set %s if they run from 0 to a white of N, or %s to read each item as a row of numbers",
		low, high, options.FormatSetting("pixel_max", "N"), options.FormatSetting("channels", "none"))
}

func (r *arrayImageSource) schema() Schema {
	return Schema{Kind: Array, Width: r.shape.Size(), Image: r.shape, Rows: r.dims[0], PixelMax: r.pixelMax}
}

func (r *arrayImageSource) next() (Block, error) {
	if len(r.pendingPixels) == 0 {
		raw, err := r.itemReader.next()
		if err != nil {
			return Block{}, err
		}
		r.pendingPixels, err = r.quantize(raw)
		if err != nil {
			return Block{}, err
		}
	}
	size := r.shape.Size()
	block := &r.block
	count := min(len(r.pendingPixels)/r.elementsPerItem, max(1, 4*blockBytes/size))
	levels := r.pendingPixels[:count*r.elementsPerItem]
	block.Lines = fillRowNumbers(block.Lines, r.nextRow, count)
	r.pendingPixels = r.pendingPixels[len(levels):]
	r.nextRow += count
	if r.shape == r.storedShape && (!r.channelsLast || r.shape.Channels == 1) {
		return Block{Pixels: levels, Lines: block.Lines}, nil
	}
	block.Pixels = resizeSlice(block.Pixels, count*size)
	conversions := make([]imageConversions, count)
	err := runInParallel(count, func(i int) error {
		opaque, applied := compositeOnWhite(r.wrapAsImage(levels[i*r.elementsPerItem:][:r.elementsPerItem]))
		conversions[i] = applied | resampleImage(block.Pixels[i*size:][:size], r.shape, opaque, 0)
		return nil
	})
	for i, applied := range conversions {
		applied.addWarnings(r.shape, r.options, r.warnings, func() string { return fmt.Sprintf("image %d", block.Lines[i]) })
	}
	return *block, err
}

// quantize maps the elements in raw from [0, r.pixelMax] to 8-bit levels. The result is valid until the next call.
func (r *arrayImageSource) quantize(raw []byte) ([]byte, error) {
	if r.dtype.kind == 'u' && r.dtype.size == 1 && r.pixelMax == 255 {
		return raw, nil
	}
	r.values = decodeElements(r.values, raw, r.dtype)
	r.levels = resizeSlice(r.levels, len(r.values))
	scale := 255 / r.pixelMax
	lastRoundedImage := -1
	for i, value := range r.values {
		level := value * scale
		if !(level >= -255*pixelTolerance && level <= 255*(1+pixelTolerance)) {
			return nil, fmt.Errorf("image %d has a pixel of %.6g, which is not from 0 to %g; "+
				"correct it, set another %s, or set %s to read each item as a row of numbers",
				r.nextRow+i/r.elementsPerItem+1, value, r.pixelMax,
				r.options.FormatSetting("pixel_max", "N"), r.options.FormatSetting("channels", "none"))
		}
		r.levels[i] = byte(level + 0.5)
		const float16Error = 0.07 // the most that storing an 8-bit level as float16 can move it
		if math.Abs(level-float64(r.levels[i])) > float16Error && i/r.elementsPerItem > lastRoundedImage {
			lastRoundedImage = i / r.elementsPerItem
			text := "pixels are rounded to 256 levels; " + r.options.FormatSetting("channels", "none") + " keeps every digit"
			r.warnings.addRecurring(text, func() string { return fmt.Sprintf("image %d", r.nextRow+lastRoundedImage+1) })
		}
	}
	return r.levels, nil
}

// wrapAsImage returns the 8-bit levels of one item as an image.Image.
func (r *arrayImageSource) wrapAsImage(levels []byte) image.Image {
	bounds := image.Rect(0, 0, r.storedShape.Width, r.storedShape.Height)
	channels := r.storedShape.Channels
	if channels == 1 {
		return &image.Gray{Pix: levels, Stride: r.storedShape.Width, Rect: bounds}
	}
	pixelCount := len(levels) / channels
	pixelStep, channelStep := 1, pixelCount
	if r.channelsLast {
		pixelStep, channelStep = channels, 1
	}
	out := image.NewNRGBA(bounds)
	for p := range pixelCount {
		out.Pix[4*p+3] = 255
		for c := range channels {
			out.Pix[4*p+c] = levels[p*pixelStep+c*channelStep]
		}
	}
	if channels == 3 {
		return (*image.RGBA)(out) // An opaque NRGBA has the bytes of an RGBA, which compositeOnWhite need not copy.
	}
	return out
}
