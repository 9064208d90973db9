package formats

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"testing"
)

const benchRows, benchWidth = 100_000, 50

func benchmarkRead(b *testing.B, path string, options Options, bytes int) {
	b.SetBytes(int64(bytes))
	b.ReportAllocs()
	for b.Loop() {
		r, err := Open(path, options)
		if err != nil {
			b.Fatal(err)
		}
		for err == nil {
			_, err = r.Next()
		}
		r.Close()
		if !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
}

func BenchmarkCSV(b *testing.B) {
	for _, digits := range []int{6, 17} {
		b.Run(fmt.Sprint(digits, " digits"), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 1))
			var text []byte
			for i := range benchRows * benchWidth {
				text = append(strconv.AppendFloat(text, random.NormFloat64(), 'g', digits, 64), ',')
				if (i+1)%benchWidth == 0 {
					text[len(text)-1] = '\n'
				}
			}
			benchmarkRead(b, writeTempFile(b, "a.csv", text), Options{}, len(text))
		})
	}
}

func BenchmarkNPY(b *testing.B) {
	file := EncodeNPY(make([]float32, benchRows*benchWidth), benchRows, benchWidth)
	for _, float32s := range []bool{false, true} {
		b.Run(fmt.Sprint("float32 ", float32s), func(b *testing.B) {
			benchmarkRead(b, writeTempFile(b, "a.npy", file), Options{AllowFloat32: float32s}, len(file))
		})
	}
}

func BenchmarkImageDirectory(b *testing.B) {
	files := map[string]string{}
	image := encodeGreyPNG(b, 28, 28, 9)
	for i := range 1000 {
		files[fmt.Sprintf("%d/%d.png", i%10, i)] = image
	}
	benchmarkRead(b, writeTempDirectory(b, files), Options{}, len(files)*28*28)
}

func BenchmarkCSVWriter(b *testing.B) {
	w := NewCSVWriter(io.Discard)
	id := []string{"cell 1"}
	embedding := []float32{0.12345678, -1.2345678}
	for b.Loop() {
		if err := w.WriteSingles(id, embedding); err != nil {
			b.Fatal(err)
		}
	}
}
