package datasets

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// scripts/reference_counts.py wrote the files, and computed the expected values with scanpy.
func TestLoad_MatchesScanpy(t *testing.T) {
	var reference struct {
		Genes []string
		Cases []struct {
			Steps, Columns []string
			Train, Test    []float32
		}
	}
	require.NoError(t, json.Unmarshal(testutil.Must(os.ReadFile("testdata/counts.json")), &reference))
	require.Len(t, reference.Cases, 10)
	for _, c := range reference.Cases {
		t.Run(fmt.Sprint(c.Steps, c.Columns), func(t *testing.T) {
			options := Options{Read: formats.Options{Columns: c.Columns}, Test: File{Path: "testdata/test"}, Preprocess: c.Steps, Scale: "none"}
			d, warnings := mustLoad(t, File{Path: "testdata/train"}, options)
			assert.InDeltaSlice(t, c.Train, d.Train.Rows.(matrix.Dense).Data, 2e-5)
			assert.InDeltaSlice(t, c.Test, d.Test.Rows.(matrix.Dense).Data, 2e-5)
			if len(c.Columns) == 0 {
				assert.Equal(t, reference.Genes, d.Columns)
				assert.Contains(t, warnings, `left out: features of the type "Antibody Capture"`)
			}
			if slices.Contains(c.Steps, NormalizeTotal) {
				assert.Contains(t, warnings, "leaves 1 row with a total of 0 as zeros")
			}
			if len(c.Steps) > 0 {
				assert.Equal(t, d.Scaling, testutil.Must(Unmarshal(testutil.Must(d.Marshal()))).Scaling)
			}
		})
	}
}

// writeCounts returns a table of 60 rows of counts, and each row's total.
func writeCounts(t *testing.T, seed int) (file File, totals []float64) {
	rng := random.Stream(seed, "counts", 0)
	text := formatTable("a,b,c,d", 60, func(int) string {
		a, b, c, d := rng.IntN(3), rng.IntN(300), rng.IntN(30), 1+rng.IntN(200)
		totals = append(totals, float64(a+b+c+d))
		return fmt.Sprintf("%d,%d,%d,%d", a, b, c, d)
	})
	return writeTempFile(t, "counts.csv", text), totals
}

func TestLoad_FitsTargetSumOnTrainingRows(t *testing.T) {
	for seed := range 5 {
		file, totals := writeCounts(t, seed)
		options := Options{Read: formats.Options{Columns: []string{"b"}}, Preprocess: []string{NormalizeTotal}, Validation: 0.3, Limit: 30}
		d, _ := mustLoad(t, file, options)
		var trainingTotals []float64
		for _, row := range d.Train.SourceIndices {
			trainingTotals = append(trainingTotals, totals[row])
		}
		slices.Sort(trainingTotals)
		require.Len(t, trainingTotals, 21)
		assert.InDelta(t, trainingTotals[10], d.Scaling.Preprocessing.TargetSum, 0)
	}
}

func TestLoad_FillsMissingValuesAfterPreprocessing(t *testing.T) {
	file := writeTempFile(t, "train.csv", "a,b,c\n1,1,2\n6,NA,2\n1,0,0\n")
	options := Options{Test: file, Preprocess: []string{NormalizeTotal}, Scale: "none", MissingStrategy: "mean"}
	d, _ := mustLoad(t, file, options)
	assert.Equal(t, []float32{1, 1, 2, 3, 0.5, 1, 4, 0, 0}, d.Train.Rows.(matrix.Dense).Data)
}

func TestLoad_RejectsInvalidPreprocessing(t *testing.T) {
	for _, c := range []struct {
		text     string
		steps    []string
		expected string
	}{
		{"a,b\n1,2\n0,-0.5\n", []string{Log1p}, `line 3, column "b": -0.5 is negative, and preprocess [log1p] takes counts`},
		{"a,b\n0,0\n0,0\n", []string{NormalizeTotal}, "every training row has a total of 0"},
		{"a,b\n1,2\n", []string{Log1p, Log1p}, "each at most once"},
		{"a,b\n1,2\n", []string{"sqrt"}, "preprocess [sqrt] is not allowed"},
	} {
		file := writeTempFile(t, "a.csv", c.text)
		_, _, err := Load(t.Context(), file, Options{Test: file, Preprocess: c.steps})
		assert.ErrorContains(t, err, c.expected)
	}
}

func TestLoad_MatchesTenXLabelsByBarcode(t *testing.T) {
	text := formatTable("barcode,kind", 25, func(i int) string { return fmt.Sprintf("TRAIN%d-1,%d", 24-i, (24-i)/13) })
	d, _ := mustLoad(t, File{Path: "testdata/train"}, Options{Labels: writeTempFile(t, "kinds.csv", text)})
	require.Len(t, d.Train.Labels, 20)
	for i, row := range d.Train.SourceIndices {
		assert.Equal(t, row/13, d.Train.Labels[i])
	}
}

func TestCountRowsTrainedOnBy_MatchesRowsAcrossTargetSums(t *testing.T) {
	for _, steps := range [][]string{{NormalizeTotal, Log1p}, {Log1p, NormalizeTotal}} {
		file, _ := writeCounts(t, 0)
		d, _ := mustLoad(t, file, Options{Preprocess: steps, TestFraction: 0.5, Seed: 1})
		other, _ := mustLoad(t, file, Options{Preprocess: steps, TestFraction: 0.5, Seed: 2})
		require.Greater(t, math.Abs(d.Scaling.Preprocessing.TargetSum/other.Scaling.Preprocessing.TargetSum-1), 1e-3)
		sharedRows := slices.DeleteFunc(slices.Clone(d.Test.SourceIndices), func(row int32) bool {
			return !slices.Contains(other.Train.SourceIndices, row)
		})
		_, actual := d.CountRowsTrainedOnBy(other)
		assert.Positive(t, actual)
		assert.Len(t, sharedRows, actual)
	}
}

// A release without preprocessing reads the origin as float64 whenever it is present.
func TestScalingPut_MakesPreprocessedFileUnreadableWithoutPreprocessing(t *testing.T) {
	var w tensorfile.Writer
	Scaling{Preprocessing: Preprocessing{Steps: []string{Log1p}}}.Put(&w)
	r := testutil.Must(tensorfile.Open(testutil.Must(w.Bytes(struct{}{})), &struct{}{}))
	require.True(t, r.Has("input.origin"))
	tensorfile.Get[float64](r, "input.origin")
	assert.Error(t, r.Err())
}
