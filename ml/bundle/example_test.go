package bundle_test

import (
	"context"
	"fmt"
	"log"

	"github.com/isosweep/isosweep/ml/bundle"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

// exported is an IRAE of the wine data in format 1, which every later release must open. Never regenerate it.
const exported, wine = "testdata/format1", "../../examples/data/wine.csv"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleBundle_Embed() {
	model, cpu := must(bundle.OpenFolder(exported)), must(device.Open("cpu", 1))
	defer cpu.Close()
	input := must(model.OpenRows(wine, formats.Options{}))
	defer input.Close()
	err := model.Embed(context.Background(), []*device.Device{cpu}, input, func(ids []string, codes matrix.Dense) error {
		fmt.Printf("%d codes; %s has %.2f\n", codes.Len(), ids[0], codes.Row(0))
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 178 codes; w001 has [9.43 -6.65]
}

func ExampleBundle_Geodesic() {
	model, cpu := must(bundle.OpenFolder(exported)), must(device.Open("cpu", 1))
	defer cpu.Close()
	paths := must(model.Geodesic(context.Background(), cpu, must(model.Code("w001")), must(model.Code("w140")), 5))
	fmt.Printf("the line has length %.1f, and is %.2f times the shortest curve\n", paths.Line.Length, paths.Ratio)
	// Output: the line has length 16.2, and is 1.01 times the shortest curve
}
