package scores_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/scores"
)

// On a circular arc, the angle preserves geodesic distances, and the projection on the x axis does not.
func ExampleGeodesics() {
	d, err := device.Open("cpu", 1)
	if err != nil {
		log.Fatal(err)
	}
	defer d.Close()
	rows, angles, projections := matrix.New(0, 2), matrix.New(0, 1), matrix.New(0, 1)
	for i := range 100 {
		y, x := math.Sincos(0.05 * float64(i))
		rows.Data = append(rows.Data, float32(x), float32(y))
		angles.Data = append(angles.Data, float32(i))
		projections.Data = append(projections.Data, float32(x))
	}
	g, err := scores.NewGeodesics(context.Background(), d, rows, 2, 100, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("angles %.2f, projections %.2f\n", g.Correlation(angles), g.Correlation(projections))
	// Output: angles 1.00, projections 0.56
}
