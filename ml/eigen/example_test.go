package eigen_test

import (
	"context"
	"fmt"
	"log"

	"github.com/isosweep/isosweep/ml/eigen"
)

// The operator is the diagonal matrix of 1, ½, ⅓ and so on.
func ExampleLargest() {
	harmonic := func(dst, src [][]float64) error {
		for c, v := range src {
			for i := range v {
				dst[c][i] = v[i] / float64(i+1)
			}
		}
		return nil
	}
	pairs, err := eigen.Largest(context.Background(), harmonic, 1000, 3, eigen.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f %.4f\n", pairs.Values, pairs.Vectors[1][1])
	// Output: [1.0000 0.5000 0.3333] 1.0000
}
