package figure

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"

	"github.com/isosweep/isosweep/ml/matrix"
)

const (
	// maxThumbnailSide is the maximum width and height of a displayed image, in pixels. Larger images are scaled down.
	maxThumbnailSide = 48
	// maxSpriteCount bounds the rows that have a thumbnail. Thumbnails shrink to keep their sheet within maxSpritePixels.
	maxSpriteCount, maxSpritePixels = 10_000, 8_000_000
	// maxSpriteColumns is the maximum number of thumbnails across that sheet.
	maxSpriteColumns = 100
	// maxLosslessBytes is the uncompressed size above which that sheet is a JPEG of jpegQuality.
	maxLosslessBytes, jpegQuality = 1_600_000, 70
	// maxSamplesPerSide bounds the source pixels, along each side, that a pixel of a thumbnail averages.
	maxSamplesPerSide = 4
)

// getThumbnailSize returns the size of the dataset's images, scaled down if necessary to at most maxSide in each direction.
func (d *shuffledDataset) getThumbnailSize(maxSide int) image.Point {
	side := max(d.Image.Width, d.Image.Height, maxSide)
	return image.Pt(max(1, d.Image.Width*maxSide/side), max(1, d.Image.Height*maxSide/side))
}

func (d *shuffledDataset) buildSprites() *Sprites {
	count := min(len(d.order), maxSpriteCount)
	size := d.getThumbnailSize(min(maxThumbnailSide, int(math.Sqrt(maxSpritePixels/float64(count)))))
	sprites := &Sprites{Count: count, ColumnCount: min(maxSpriteColumns, count), Width: size.X, Height: size.Y}
	sheet := d.tileImages(count, sprites.ColumnCount, size, func(dst []float32, i int) {
		d.splits[d.order[i].split].Rows.CopyRow(dst, d.order[i].index)
	})
	var out bytes.Buffer // Writes to a bytes.Buffer cannot fail.
	if count*size.X*size.Y*d.Image.Channels > maxLosslessBytes {
		_ = jpeg.Encode(&out, sheet, &jpeg.Options{Quality: jpegQuality})
	} else {
		_ = png.Encode(&out, sheet)
	}
	sprites.Image = out.Bytes()
	return sprites
}

// buildSpriteSheet returns the thumbnails of scaled images as a panel's layer.
func (d *shuffledDataset) buildSpriteSheet(images matrix.Dense, columns int) *Images {
	size := d.getThumbnailSize(maxThumbnailSide)
	sheet := d.tileImages(images.Len(), columns, size, images.CopyRow)
	var out bytes.Buffer
	_ = png.Encode(&out, sheet) // Writes to a bytes.Buffer cannot fail.
	return &Images{ColumnCount: columns, RowCount: sheet.Bounds().Dy() / size.Y, PNG: out.Bytes()}
}

// tileImages undoes the scaling of the count images that copyImage supplies, and tiles them at size, row by row from the top left.
func (d *shuffledDataset) tileImages(count, columnCount int, size image.Point, copyImage func(dst []float32, i int)) image.Image {
	bounds := image.Rect(0, 0, columnCount*size.X, (count+columnCount-1)/columnCount*size.Y)
	var sheet draw.RGBA64Image = image.NewGray(bounds)
	if d.Image.Channels > 1 {
		sheet = image.NewRGBA(bounds)
	}
	sourceColumns, sourceRows := listSamples(d.Image.Width, size.X), listSamples(d.Image.Height, size.Y)
	scaled := matrix.New(1, d.Image.Size())
	var values []float64
	averageChannel := func(channel, x, y int) uint16 {
		plane := values[(channel%d.Image.Channels)*d.Image.Width*d.Image.Height:]
		sum := 0.0
		for _, row := range sourceRows[y] {
			for _, column := range sourceColumns[x] {
				sum += plane[row*d.Image.Width+column]
			}
		}
		mean := sum / float64(len(sourceRows[y])*len(sourceColumns[x]))
		return 0x101 * uint16(255*min(max(mean, 0), 1)+0.5)
	}
	for i := range count {
		copyImage(scaled.Data, i)
		values = d.Scaling.Undo(values[:0], scaled)
		for y := range size.Y {
			for x := range size.X {
				level := averageChannel(0, x, y)
				pixel := color.RGBA64{R: level, G: level, B: level, A: math.MaxUint16}
				if d.Image.Channels > 1 {
					pixel.G, pixel.B = averageChannel(1, x, y), averageChannel(2, x, y)
				}
				sheet.SetRGBA64(i%columnCount*size.X+x, i/columnCount*size.Y+y, pixel)
			}
		}
	}
	return sheet
}

// listSamples returns, for each of targetLength pixels, the evenly spaced indices among sourceLength pixels that it averages.
func listSamples(sourceLength, targetLength int) [][]int {
	sampleCount := min((sourceLength+targetLength-1)/targetLength, maxSamplesPerSide)
	samples := make([][]int, targetLength)
	for i := range targetLength * sampleCount {
		samples[i/sampleCount] = append(samples[i/sampleCount], (2*i+1)*sourceLength/(2*targetLength*sampleCount))
	}
	return samples
}
