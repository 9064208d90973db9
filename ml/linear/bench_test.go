package linear

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

var imagesFlag = flag.String("images", "", "directory of Fashion-MNIST's gzipped IDX files, without which only tables are benchmarked")

const pixelsPerImage = 28 * 28

func loadTrainingImages() labelledRows {
	read := func(name string, rank int) formats.IDXArray {
		file := testutil.Must(os.Open(filepath.Join(*imagesFlag, name)))
		defer file.Close()
		reader := testutil.Must(gzip.NewReader(file))
		raw := testutil.Must(io.ReadAll(reader))
		return testutil.Must(formats.ParseIDX(raw, rank))
	}
	set := labelledRows{rows: matrix.Pixels{Cols: pixelsPerImage, Data: read("train-images-idx3-ubyte.gz", 3).Data}}
	for _, label := range read("train-labels-idx1-ubyte.gz", 1).Data {
		set.labels = append(set.labels, int32(label))
	}
	return set
}

// BenchmarkFit excludes the neighbour graph, which a study builds only once.
func BenchmarkFit(b *testing.B) {
	sets := []labelledRows{makeClasses(1, 5000, 30), makeClasses(1, 300, 20_000)}
	if *imagesFlag != "" {
		all := loadTrainingImages()
		for _, n := range []int{2000, 10_000, 60_000} {
			images := all.rows.(matrix.Pixels)
			images.Data = images.Data[:n*pixelsPerImage]
			sets = append(sets, labelledRows{images, all.labels[:n]})
		}
	}
	for _, set := range sets {
		b.Run(fmt.Sprintf("%dx%d", set.rows.Len(), set.rows.Width()), func(b *testing.B) {
			for _, method := range listMethods(b, set) {
				for _, m := range []int{2, min(32, set.rows.Width())} {
					b.Run(fmt.Sprintf("%s/m=%d", method.name, m), func(b *testing.B) {
						method.prepare()
						for b.Loop() {
							testutil.Must(method.fit(b.Context(), Options{Dimensions: m}))
						}
					})
				}
			}
		})
	}
}
