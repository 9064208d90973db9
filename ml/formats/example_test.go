package formats_test

import (
	"fmt"
	"log"
	"os"

	"github.com/isosweep/isosweep/ml/formats"
)

func ExampleOpen() {
	reader, err := formats.Open("testdata/cells.csv", formats.Options{Label: "type"})
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Close()
	block, err := reader.Next()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reader.Schema().Columns, block.Values, block.Labels, block.Lines)
	fmt.Println(reader.Notices())
	// Output:
	// [Area Depth] [1.5 -2 0.25 4] [B cell T cell] [4 5]
	// [testdata/cells.csv: skipped the text above the table (line 1, "Plate 7")]
}

func ExampleCSVWriter() {
	w := formats.NewCSVWriter(os.Stdout)
	for _, id := range []string{"cell 1", "-5", "=1+1"} {
		if err := w.WriteSingles([]string{id}, []float32{0.1, -2}); err != nil {
			log.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cell 1,0.1,-2
	// -5,0.1,-2
	// '=1+1,0.1,-2
}
