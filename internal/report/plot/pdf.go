package plot

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfCanvas is a vg.Canvas for one page in one font, whose paths may contain only lines and cubic curves. It replaces gonum's
// vgpdf, which cannot draw letters outside Western European scripts, such as α, and writes the current time to each file.
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height float64
	// usedImageWidths holds the widths, in pixels, of the images drawn so far. See DrawImage.
	usedImageWidths map[int]bool
}

func newPDF(size vg.Point) *pdfCanvas {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: size.X.Points(), Ht: size.Y.Points()}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.AddUTF8FontFromBytes("sans", "", bytes.Clone(liberationsansregular.TTF)) // Subsetting writes to the font.
	doc.AddPage()
	doc.SetFont("sans", "", 1)
	return &pdfCanvas{doc: doc, height: size.Y.Points(), usedImageWidths: map[int]bool{}}
}

// toPDF converts a point to fpdf's coordinates, whose y axis points down from the top.
func (c *pdfCanvas) toPDF(p vg.Point) (x, y float64) { return p.X.Points(), c.height - p.Y.Points() }

func (c *pdfCanvas) Size() (w, h vg.Length) {
	width, height := c.doc.GetPageSize()
	return vg.Length(width), vg.Length(height)
}

func (c *pdfCanvas) SetLineWidth(w vg.Length) { c.doc.SetLineWidth(w.Points()) }

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	dashes := make([]float64, len(pattern))
	for i, dash := range pattern {
		dashes[i] = dash.Points()
	}
	c.doc.SetDashPattern(dashes, offset.Points())
}

func (c *pdfCanvas) SetColor(colour color.Color) {
	n := color.NRGBAModel.Convert(colour).(color.NRGBA)
	c.doc.SetFillColor(int(n.R), int(n.G), int(n.B))
	c.doc.SetDrawColor(int(n.R), int(n.G), int(n.B))
	c.doc.SetTextColor(int(n.R), int(n.G), int(n.B))
	c.doc.SetAlpha(float64(n.A)/255, "Normal")
}

func (c *pdfCanvas) Rotate(angle float64) {
	sin, cos := math.Sincos(angle)
	c.doc.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (c *pdfCanvas) Translate(p vg.Point) {
	c.doc.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: p.X.Points(), F: p.Y.Points()})
}

func (c *pdfCanvas) Scale(x, y float64) { c.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }
func (c *pdfCanvas) Push()              { c.doc.TransformBegin() }
func (c *pdfCanvas) Pop()               { c.doc.TransformEnd() }
func (c *pdfCanvas) Stroke(p vg.Path)   { c.drawPath(p, "D") }
func (c *pdfCanvas) Fill(p vg.Path)     { c.drawPath(p, "F") }

func (c *pdfCanvas) drawPath(path vg.Path, style string) {
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(c.toPDF(part.Pos))
		case vg.LineComp:
			c.doc.LineTo(c.toPDF(part.Pos))
		case vg.CurveComp:
			c.drawCurve(part)
		case vg.CloseComp:
			c.doc.ClosePath()
		default:
			c.doc.SetErrorf("path component of type %d is not supported", part.Type)
		}
	}
	c.doc.DrawPath(style)
}

// drawCurve adds a cubic Bézier curve to the current path.
func (c *pdfCanvas) drawCurve(part vg.PathComp) {
	x0, y0 := c.toPDF(part.Control[0])
	x1, y1 := c.toPDF(part.Control[1])
	x, y := c.toPDF(part.Pos)
	c.doc.CurveBezierCubicTo(x0, y0, x1, y1, x, y)
}

func (c *pdfCanvas) FillString(face font.Face, p vg.Point, text string) {
	c.doc.SetFontSize(face.Font.Size.Points())
	x, y := c.toPDF(p)
	c.doc.Text(x, y, text)
}

func (c *pdfCanvas) DrawImage(box vg.Rectangle, picture image.Image) {
	// fpdf writes images of equal width in random order. To make the file deterministic, each image is padded on its
	// right with transparent columns to a unique width.
	size := picture.Bounds().Size()
	width := size.X
	for c.usedImageWidths[width] {
		width++
	}
	c.usedImageWidths[width] = true
	padded := image.NewNRGBA(image.Rect(0, 0, width, size.Y))
	draw.Draw(padded, padded.Rect, picture, picture.Bounds().Min, draw.Src)
	var file bytes.Buffer
	c.doc.SetError(png.Encode(&file, padded))
	name := fmt.Sprint(width)
	options := fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	c.doc.RegisterImageOptionsReader(name, options, &file)
	x, y := c.toPDF(vg.Point{X: box.Min.X, Y: box.Max.Y})
	c.doc.SetAlpha(1, "Normal")
	c.doc.ImageOptions(name, x, y, box.Size().X.Points()*float64(width)/float64(size.X), box.Size().Y.Points(), false, options, 0, "")
}
