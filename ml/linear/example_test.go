package linear_test

import (
	"context"
	"fmt"
	"log"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/matrix"
)

func ExamplePCA() {
	ctx := context.Background()
	d, err := device.Open("cpu", 1)
	if err != nil {
		log.Fatal(err)
	}
	defer d.Close()
	rows := matrix.Dense{Cols: 2, Data: []float32{7, 6, 10, 10, 13, 14}}
	model, err := linear.PCA(ctx, d, rows, linear.Options{Dimensions: 1})
	if err != nil {
		log.Fatal(err)
	}
	embeddings, err := model.Encoder().Features(ctx, d, rows)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("P %.1f\nA %.2f\nembeddings %.1f\n", model.Factor.Data, model.Mahalanobis().Data, embeddings.Data)
	// Output:
	// P [0.6 0.8]
	// A [0.36 0.48 0.48 0.64]
	// embeddings [-5.0 0.0 5.0]
}

// The classes differ in the second column, although the first has a far larger variance.
func ExampleITML() {
	ctx := context.Background()
	d, err := device.Open("cpu", 1)
	if err != nil {
		log.Fatal(err)
	}
	defer d.Close()
	rows := matrix.Dense{Cols: 2, Data: []float32{-30, 0, 0, 0.1, 30, 0, -30, 1, 0, 0.9, 30, 1}}
	pairs := linear.DrawPairs([]int32{0, 0, 0, 1, 1, 1}, 0, 0)
	model, err := linear.ITML(ctx, d, rows, pairs, linear.Options{Dimensions: 1, Gamma: 1000})
	if err != nil {
		log.Fatal(err)
	}
	embeddings, err := model.Encoder().Features(ctx, d, rows)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("rank %d, embeddings %.0f, fraction satisfied %.2f\n", model.Rank(), embeddings.Data, model.Constraints.Met)
	// Output:
	// rank 2, embeddings [-2 -1 -2 2 1 2], fraction satisfied 1.00
}
