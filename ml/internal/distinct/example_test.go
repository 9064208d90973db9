package distinct_test

import (
	"context"
	"fmt"
	"log"

	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/matrix"
)

func Example() {
	rows, err := distinct.New(context.Background(), matrix.Dense{Cols: 1, Data: []float32{5, 7, 5, 5}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows.Len(), matrix.Gather(rows, rows.Place).Data, rows.Notices())
	// Output: 2 [5 7 5 5] [2 of 4 rows repeat another row, and share its code]
}
