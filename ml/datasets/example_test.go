package datasets_test

import (
	"context"
	"fmt"
	"log"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
)

func ExampleLoad() {
	data, _, err := datasets.Load(context.Background(), datasets.File{Path: "../../examples/data/wine.csv"},
		datasets.Options{Read: formats.Options{Label: "cultivar", ID: "sample"}, Validation: 0.1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Classes, data.Columns[:2])
	for _, split := range data.Splits() {
		fmt.Println(split.Name, split.Rows.Len(), "×", split.Rows.Width())
	}
	// Output:
	// [1 2 3] [alcohol malic_acid]
	// train 128 × 13
	// validation 14 × 13
	// test 36 × 13
}
