package sparse_test

import (
	"fmt"

	"github.com/isosweep/isosweep/ml/sparse"
)

func ExampleMatrix_ShortestPaths() {
	adjacent := []sparse.Entry{{Row: 0, Column: 1, Value: 2}, {Row: 1, Column: 2, Value: 3}, {Row: 0, Column: 2, Value: 9}}
	graph := sparse.Symmetric(4, adjacent, sparse.Sum)
	fmt.Println(graph.Pieces(), graph.ShortestPaths(2))
	// Output: [[0 1 2] [3]] [5 3 0 +Inf]
}
