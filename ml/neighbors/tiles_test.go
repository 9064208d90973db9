package neighbors

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// A program accepts a limited number of input shapes, so every padded shape that invertedFile.search can pass must fit.
func TestTiles_AllShapesFitOneProgram(t *testing.T) {
	program := testutil.Must(mltest.OpenCPU(t).CompileRowMatmul())
	defer program.Close()
	for queries := queryAlignment; queries <= maxTileRows; queries += queryAlignment {
		for points := pointAlignment; points <= pointBlockSize; points += pointAlignment {
			queryBlock, pointBlock := device.FromMatrix(matrix.New(queries, 1)), device.FromMatrix(matrix.New(points, 1))
			require.NoError(t, program.CallAndView(func([]float32) {}, queryBlock, pointBlock), "%d queries, %d points", queries, points)
		}
	}
}
