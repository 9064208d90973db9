package neighbors

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestCountCloser_MatchesBruteForce(t *testing.T) {
	for name, transform := range distributions {
		rows := mltest.MakeRows(pointBlockSize+30, 6, transform)
		r := testutil.Must(NewRanker(t.Context(), mltest.OpenCPU(t), rows))
		for i := range rows.Len() {
			targets := []int32{int32(i / 2), 7, 8, 7} // Arbitrary rows; the repeated target uses the cached count.
			actual := r.CountCloser(i, targets)
			for j, target := range targets {
				expected := 0
				radius := matrix.SquaredDistance(rows.Row(i), rows.Row(int(target)))
				for p := range rows.Len() {
					if p != i && matrix.SquaredDistance(rows.Row(i), rows.Row(p)) < radius {
						expected++
					}
				}
				require.Equal(t, expected, actual[j], "%s, row %d, target %d", name, i, target)
			}
		}
	}
}
