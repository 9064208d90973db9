package neighbors_test

import (
	"context"
	"fmt"
	"log"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
)

func ExampleSearch() {
	cpu, err := device.Open("cpu", 1)
	if err != nil {
		log.Fatal(err)
	}
	defer cpu.Close()
	points := matrix.Dense{Cols: 1, Data: []float32{0, 10, 3}}
	queries := matrix.Dense{Cols: 1, Data: []float32{2}}
	err = neighbors.Search(context.Background(), cpu, points, queries, 2, func(_ int, found []neighbors.Neighbor) {
		fmt.Printf("%+v\n", found)
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [{Index:2 SquaredDistance:1} {Index:0 SquaredDistance:4}]
}
