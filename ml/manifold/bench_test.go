package manifold

import (
	"compress/gzip"
	"flag"
	"io"
	"os"
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/datasets/fashionsample"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

var (
	imagesFlag     = flag.String("images", "", "gzipped IDX file of images to use instead of the Fashion-MNIST sample")
	rowsFlag       = flag.Int("rows", 2000, "maximum number of rows that a benchmark fits")
	dimensionsFlag = flag.Int("dimensions", 2, "dimensions of a benchmark's embeddings")
)

func loadImages(n int) matrix.Rows {
	raw := testutil.Must(fashionsample.ReadFile("train-images-idx3-ubyte"))
	if *imagesFlag != "" {
		file := testutil.Must(os.Open(*imagesFlag))
		defer file.Close()
		raw = testutil.Must(io.ReadAll(testutil.Must(gzip.NewReader(file))))
	}
	a := testutil.Must(formats.ParseIDX(raw, 3))
	width := a.Dims[1] * a.Dims[2]
	return matrix.Pixels{Cols: width, Data: a.Data[:min(n, a.Dims[0])*width]}
}

// perturbRows returns every fourth row, slightly perturbed so that it differs from the training rows.
func perturbRows(rows matrix.Rows) matrix.Dense {
	m := matrix.New(rows.Len()/4, rows.Width())
	for i := range m.Len() {
		rows.CopyRow(m.Row(i), 4*i)
		m.Row(i)[0] += 0.01
	}
	return m
}

// The time of a complete fit is the sum of the "graph" benchmark and a method's benchmark.
func BenchmarkFit(b *testing.B) {
	for _, c := range []struct {
		name string
		rows func(n int) matrix.Rows
	}{
		{"images", loadImages},
		{"table", func(n int) matrix.Rows { return mltest.NewGaussianRows(1, n, 30) }},
		{"roll", func(n int) matrix.Rows { return makeSwissRoll(n).Rows }},
		{"helix", func(n int) matrix.Rows { return makeHelix(n) }},
		{"gaussian-3d", func(n int) matrix.Rows { return mltest.NewGaussianRows(1, n, 3) }},
		{"gaussian-5d", func(n int) matrix.Rows { return mltest.NewGaussianRows(1, n, 5) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			d := mltest.OpenCPU(b)
			rows := c.rows(*rowsFlag)
			o := Options{Dimensions: *dimensionsFlag}
			g := testutil.Must(NewGraph(b.Context(), d, rows, 10, 0))
			b.Run("graph", func(b *testing.B) {
				for b.Loop() {
					testutil.Must(NewGraph(b.Context(), d, rows, 10, 0))
				}
			})
			for _, method := range methods {
				var m *Model
				b.Run(method.name, func(b *testing.B) {
					for b.Loop() {
						m = testutil.Must(method.fit(b.Context(), d, rows, g, o))
					}
				})
				b.Run(method.name+"-transform", func(b *testing.B) {
					if m == nil {
						m = testutil.Must(method.fit(b.Context(), d, rows, g, o))
					}
					for others := perturbRows(rows); b.Loop(); {
						testutil.Must(m.Transform(b.Context(), d, rows, others))
					}
				})
			}
		})
	}
}
