package umap

import (
	"fmt"
	"slices"
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/datasets/fashionsample"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

func readIDX(name string, rank int) formats.IDXArray {
	return testutil.Must(formats.ParseIDX(testutil.Must(fashionsample.ReadFile(name)), rank))
}

// loadImages returns the images of the split "train" or "t10k".
func loadImages(part string) matrix.Pixels {
	a := readIDX(part+"-images-idx3-ubyte", 3)
	return matrix.Pixels{Cols: a.Dims[1] * a.Dims[2], Data: a.Data}
}

func BenchmarkImages(b *testing.B) {
	train, test := loadImages("train"), loadImages("t10k")
	b.Run("fit", func(b *testing.B) {
		d := mltest.OpenCPU(b)
		allRows := matrix.Pixels{Cols: train.Cols, Data: slices.Concat(train.Data, test.Data)}
		for b.Loop() {
			testutil.Must(Fit(b.Context(), d, allRows, defaultOptions))
		}
	})
	b.Run("transform", func(b *testing.B) {
		d := mltest.OpenCPU(b)
		m := testutil.Must(Fit(b.Context(), d, train, defaultOptions))
		for b.Loop() {
			testutil.Must(m.Transform(b.Context(), d, train, test))
		}
	})
}

// BenchmarkEmbeddings fits rows that resemble an autoencoder's embeddings: ten clusters, with columns of decreasing
// variance.
func BenchmarkEmbeddings(b *testing.B) {
	for _, width := range []int{4, 8, 16, 128} {
		b.Run(fmt.Sprint("x", width), func(b *testing.B) {
			d := mltest.OpenCPU(b)
			centres := mltest.NewGaussianRows(2, 10, width)
			rows := mltest.MakeRows(60_000, width, func(row, col int, v float32) float32 {
				centre := centres.Row(row % centres.Len())
				return (v + 2*centre[col]) / float32(2+col)
			})
			for b.Loop() {
				testutil.Must(Fit(b.Context(), d, rows, defaultOptions))
			}
		})
	}
}
