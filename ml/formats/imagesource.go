package formats

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"io"
	"iter"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"

	"github.com/isosweep/isosweep/ml/matrix"
)

// DefaultImageSide is the longest side, in pixels, of the images from a directory if Options.Image sets no size.
const DefaultImageSide = 64

// imageDirectorySource reads the images under a directory, or a single image file.
type imageDirectorySource struct {
	imageListing
	options        Options
	warnings       *warningList
	classes        []string
	shape          matrix.ImageShape
	pixelSemaphore *semaphore.Weighted // bounds the pixels that are being decoded
	nextRow        int
	block          Block
}

func openImageDirectorySource(path string, format fileFormat, options Options, warnings *warningList) (*imageDirectorySource, error) {
	r := &imageDirectorySource{options: options, warnings: warnings, shape: options.Image}
	r.pixelSemaphore = semaphore.NewWeighted(MaxImagePixels)
	var err error
	if format == imageFormat {
		r.imageListing = imageListing{root: filepath.Dir(path), images: []string{filepath.Base(path)}}
	} else {
		r.imageListing, err = listImages(path, warnings)
	}
	if err != nil {
		return nil, err
	}
	r.classes, err = r.imageListing.findClasses(options, warnings)
	if err != nil {
		return nil, err
	}
	if r.shape.Height == 0 || r.shape.Width == 0 {
		if err := r.inferSize(); err != nil {
			return nil, err
		}
	}
	if options.PixelMax == 0 && options.BitDepth == 0 {
		if err := r.inferBitDepth(); err != nil {
			return nil, err
		}
	}
	if r.shape.Channels == 0 {
		return r, r.inferChannels()
	}
	return r, nil
}

// chunkImages yields r.images in chunks, so that a search can run in parallel and still stop early.
func (r *imageDirectorySource) chunkImages() iter.Seq[[]string] {
	return slices.Chunk(r.images, 8*runtime.GOMAXPROCS(0))
}

// forEachImage opens images in parallel and calls visit with each. It returns the error with the lowest index.
func (r *imageDirectorySource) forEachImage(images []string, visit func(i int, file *imageFile) error) error {
	return runInParallel(len(images), func(i int) error {
		file, err := openImageFile(filepath.Join(r.root, images[i]))
		if err == nil {
			defer file.Close()
			pixelCount := int64(file.Width * file.Height)
			_ = r.pixelSemaphore.Acquire(context.Background(), pixelCount) // It fails only if the context ends.
			defer r.pixelSemaphore.Release(pixelCount)
			err = visit(i, file)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", quoteTruncated(images[i]), err)
		}
		return nil
	})
}

// inferSize completes the size in r.shape from the most common image size, preferring the largest on a tie. If neither
// side is set, the longer one is at most DefaultImageSide.
func (r *imageDirectorySource) inferSize() error {
	sizes := make([]matrix.ImageShape, len(r.images))
	err := r.forEachImage(r.images, func(i int, file *imageFile) error {
		sizes[i] = file.getUprightSize()
		return nil
	})
	if err != nil {
		return err
	}
	counts := map[matrix.ImageShape]int{}
	for _, size := range sizes {
		counts[size]++
	}
	commonest := slices.MaxFunc(slices.Collect(maps.Keys(counts)), func(a, b matrix.ImageShape) int {
		return cmp.Or(counts[a]-counts[b], a.Height*a.Width-b.Height*b.Width, a.Width-b.Width)
	})
	switch {
	case r.shape.Height != 0 || r.shape.Width != 0:
	case commonest.Height > commonest.Width:
		r.shape.Height = min(commonest.Height, DefaultImageSide)
	default:
		r.shape.Width = min(commonest.Width, DefaultImageSide)
	}
	r.shape, err = completeSize(r.shape, commonest)
	return err
}

// inferChannels sets r.shape.Channels to 3 if any image has a pixel that is not grey, and otherwise to 1.
func (r *imageDirectorySource) inferChannels() error {
	r.shape.Channels = 1
	for images := range r.chunkImages() {
		var foundColour atomic.Bool
		err := r.forEachImage(images, func(_ int, file *imageFile) error {
			if file.hasColorModel(color.GrayModel, color.Gray16Model) || foundColour.Load() {
				return nil
			}
			opaque, _, err := file.decode(r.options)
			if err == nil && hasColour(opaque) { // next reports a decoding error when it reads the image.
				foundColour.Store(true)
			}
			return nil
		})
		if err != nil || foundColour.Load() {
			r.shape.Channels = 3
			return err
		}
	}
	return nil
}

func (r *imageDirectorySource) schema() Schema {
	s := Schema{Kind: Images, Width: r.shape.Size(), Image: r.shape, ID: "file", Rows: len(r.images),
		PixelMax: r.options.PixelMax, BitDepth: r.options.BitDepth}
	if r.classes != nil {
		s.Label = "class"
	}
	return s
}

func (r *imageDirectorySource) next() (Block, error) {
	const maxBlockImages = 256 // limits the time to decode a block of large photographs
	size := r.shape.Size()
	block := &r.block
	images := r.images[r.nextRow:]
	images = images[:min(len(images), maxBlockImages, max(2, 4*blockBytes/size))]
	if len(images) == 0 {
		return Block{}, io.EOF
	}
	block.Lines = fillRowNumbers(block.Lines, r.nextRow, len(images))
	block.Pixels = resizeSlice(block.Pixels, len(images)*size)
	r.nextRow += len(images)
	conversions := make([]imageConversions, len(images))
	err := r.forEachImage(images, func(i int, file *imageFile) error {
		opaque, applied, err := file.decode(r.options)
		if err == nil {
			conversions[i] = applied | resampleImage(block.Pixels[i*size:][:size], r.shape, opaque, file.orientation)
		}
		return err
	})
	if err != nil {
		return Block{}, err
	}
	block.IDs = block.IDs[:0]
	block.Labels = block.Labels[:0]
	for i, image := range images {
		conversions[i].addWarnings(r.shape, r.options, r.warnings, func() string { return quoteTruncated(image) })
		block.IDs = append(block.IDs, norm.NFC.String(image))
		if r.classes != nil {
			block.Labels = append(block.Labels, getClassName(image, r.options.ClassLevel))
		}
	}
	return *block, nil
}

func (r *imageDirectorySource) Close() error { return nil }
