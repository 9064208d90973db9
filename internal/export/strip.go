package export

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"

	"github.com/isosweep/isosweep/ml/matrix"
)

// Each image is enlarged by an integer factor until its longer side has minImageSide pixels, and has a margin of imageGap.
const minImageSide, imageGap = 64, 4

// EncodeImageGrid returns a PNG with a row of images for each of rows. A row holds consecutive images of the given shape,
// each channel by channel, with values from 0 to 1.
func EncodeImageGrid(shape matrix.ImageShape, rows ...[]float64) ([]byte, error) {
	longerSide := max(shape.Height, shape.Width)
	zoom := max(1, (minImageSide+longerSide-1)/longerSide)
	pixelCount := shape.Height * shape.Width
	tileSize := image.Pt(shape.Width*zoom+imageGap, shape.Height*zoom+imageGap)
	canvas := image.NewRGBA(image.Rect(0, 0, tileSize.X*len(rows[0])/shape.Size()+imageGap, tileSize.Y*len(rows)+imageGap))
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	for rowIndex, row := range rows {
		for imageIndex := range len(row) / shape.Size() {
			values := row[imageIndex*shape.Size():]
			imageCorner := image.Pt(imageIndex*tileSize.X+imageGap, rowIndex*tileSize.Y+imageGap)
			for pixel := range pixelCount {
				getLevel := func(channel int) uint8 {
					channelStart := channel % shape.Channels * pixelCount // A grey image repeats its only channel.
					return uint8(255*min(max(values[channelStart+pixel], 0), 1) + 0.5)
				}
				fill := image.NewUniform(color.RGBA{getLevel(0), getLevel(1), getLevel(2), 255})
				pixelCorner := imageCorner.Add(image.Pt(pixel%shape.Width, pixel/shape.Width).Mul(zoom))
				draw.Draw(canvas, image.Rect(0, 0, zoom, zoom).Add(pixelCorner), fill, image.Point{}, draw.Src)
			}
		}
	}
	var out bytes.Buffer
	err := png.Encode(&out, canvas)
	return out.Bytes(), err
}
