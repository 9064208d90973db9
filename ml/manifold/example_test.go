package manifold_test

import (
	"context"
	"fmt"
	"log"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/matrix"
)

// Isomap straightens a path with a right-angle corner, and then embeds a new row that extends the path.
func Example() {
	ctx := context.Background()
	cpu, err := device.Open("cpu", 1)
	if err != nil {
		log.Fatal(err)
	}
	defer cpu.Close()
	rows := matrix.Dense{Cols: 2, Data: []float32{0, 3, 0, 1, 0, 0, 2, 0, 6, 0}}
	graph, err := manifold.NewGraph(ctx, cpu, rows, 1, 0)
	if err != nil {
		log.Fatal(err)
	}
	model, err := manifold.Isomap(ctx, cpu, rows, graph, manifold.Options{Dimensions: 1})
	if err != nil {
		log.Fatal(err)
	}
	embeddings, err := model.Transform(ctx, cpu, rows, matrix.Dense{Cols: 2, Data: []float32{7, 0}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f %.1f\n", model.Embedding.Data, embeddings.Data)
	// Output: [-3.8 -1.8 -0.8 1.2 5.2] [6.2]
}
