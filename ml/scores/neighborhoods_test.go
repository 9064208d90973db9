package scores

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// labelFree holds reference values of the scores that need no labels. Codes are the embeddings of Rows. Trustworthiness and
// Continuity have one entry per k in Ks, and Correlation has one per neighbour count in GraphKs.
type labelFree struct {
	Width, Dimensions                        int
	Rows, Codes                              []float32
	Ks, GraphKs                              []int
	Trustworthiness, Continuity, Correlation []float64
}

func loadLabelFreeReference(t *testing.T) (expected labelFree, rows, embeddings matrix.Dense) {
	file := testutil.Must(os.ReadFile("testdata/trustworthiness.json"))
	require.NoError(t, json.Unmarshal(file, &expected))
	return expected, matrix.Dense{Cols: expected.Width, Data: expected.Rows}, matrix.Dense{Cols: expected.Dimensions, Data: expected.Codes}
}

func buildSpace(t testing.TB, rows matrix.Rows, k int) *Space {
	return testutil.Must(NewSpace(t.Context(), mltest.OpenCPU(t), rows, k))
}

func computeNeighborhoodScores(t testing.TB, rows, embeddings matrix.Dense, k int) (trustworthiness, continuity float64) {
	rowSpace := buildSpace(t, rows, k)
	embeddingSpace := buildSpace(t, embeddings, k)
	trustworthiness = testutil.Must(rowSpace.Trustworthiness(t.Context(), embeddingSpace))
	continuity = testutil.Must(rowSpace.Continuity(t.Context(), embeddingSpace))
	return trustworthiness, continuity
}

func TestNeighborhoodScores_MatchScikitLearn(t *testing.T) {
	expected, rows, embeddings := loadLabelFreeReference(t)
	require.NotEmpty(t, expected.Ks)
	for i, k := range expected.Ks {
		trustworthiness, continuity := computeNeighborhoodScores(t, rows, embeddings, k)
		assert.InEpsilon(t, expected.Trustworthiness[i], trustworthiness, 1e-12, "k = %d", k)
		assert.InEpsilon(t, expected.Continuity[i], continuity, 1e-12, "k = %d", k)
	}
}

// Integer coordinates give tied distances and duplicate rows.
func TestNeighborhoodScores_AreOneForIdentityWithTies(t *testing.T) {
	gaussian := mltest.NewGaussianRows(2, 600, 3)
	rows := mltest.MapEntries(gaussian, func(_, _ int, v float32) float32 { return float32(math.Round(float64(v))) })
	trustworthiness, continuity := computeNeighborhoodScores(t, rows, rows, 5)
	assert.InDelta(t, 1, trustworthiness, 1e-9)
	assert.InDelta(t, 1, continuity, 1e-9)
}

// Either score is 1 - 2·p/(2n - 3k - 1), where p is the mean of max(0, rank - k) over all neighbours.
func TestNeighborhoodScores_AverageTiedRanksOfCollapsedEmbeddings(t *testing.T) {
	const n, k = 600, 5
	computeScore := func(meanPenalty float64) float64 { return 1 - 2*meanPenalty/(2*n-3*k-1) }
	sumUpTo := func(last float64) float64 { return last * (last + 1) / 2 }
	trustworthiness, continuity := computeNeighborhoodScores(t, mltest.NewGaussianRows(1, n, 10), matrix.New(n, 2), k)
	// All n - 1 other rows tie as neighbours, and the ranks beyond k exceed k by 1 to n - 1 - k.
	assert.InEpsilon(t, computeScore(sumUpTo(n-1-k)/(n-1)), trustworthiness, 1e-9)
	// A neighbour has any of n - k tied ranks, and the ranks beyond k exceed k by 1 to n - 2k.
	assert.InEpsilon(t, computeScore(sumUpTo(n-2*k)/(n-k)), continuity, 1e-9)
}

func TestNewSpace_RejectsInvalidInput(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, 10, 2)
	_, err := NewSpace(t.Context(), d, rows, rows.Len()/2)
	assert.ErrorContains(t, err, "twice as many rows")
	_, err = NewSpace(t.Context(), d, rows, 0)
	assert.ErrorContains(t, err, "at least 1")
	rows.Data[3] = float32(math.NaN())
	_, err = NewSpace(t.Context(), d, rows, 2)
	assert.ErrorContains(t, err, "holds NaN")
}

func TestNeighborhoodScores_RejectMismatchedRowCounts(t *testing.T) {
	rows := mltest.NewGaussianRows(1, 10, 2)
	rowSpace := buildSpace(t, rows, 2)
	embeddingSpace := buildSpace(t, rows.Slice(0, 9), 2)
	_, err := rowSpace.Trustworthiness(t.Context(), embeddingSpace)
	assert.ErrorContains(t, err, "10 rows have 9 embeddings")
	_, err = rowSpace.Continuity(t.Context(), embeddingSpace)
	assert.ErrorContains(t, err, "10 rows have 9 embeddings")
}
