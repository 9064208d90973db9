package scores

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

func computeAccuracy(t testing.TB, train matrix.Dense, trainLabels []int32, test matrix.Dense, testLabels []int32, ks ...int) []float64 {
	knn := testutil.Must(NewKNN(train, trainLabels))
	return testutil.Must(knn.Accuracy(t.Context(), mltest.OpenCPU(t), test, testLabels, ks))
}

func TestKNN_MatchesScikitLearn(t *testing.T) {
	expected := mltest.LoadReference[struct {
		Ks    []int
		Cases []struct {
			Width                   int
			Train, Test             []float32
			TrainLabels, TestLabels []int32
			Accuracy                []float64
		}
	}](t)
	for _, c := range expected.Cases {
		actual := computeAccuracy(t, matrix.Dense{Cols: c.Width, Data: c.Train}, c.TrainLabels,
			matrix.Dense{Cols: c.Width, Data: c.Test}, c.TestLabels, expected.Ks...)
		mltest.AssertNear(t, fmt.Sprint("width ", c.Width), actual, c.Accuracy, 1e-12)
	}
}

func TestKNN_BreaksTies(t *testing.T) {
	// The query is at 0, and its class is 7. expected is the accuracy in percent.
	for _, c := range []struct {
		name     string
		points   []float32
		labels   []int32
		k        int
		expected float64
	}{
		{"a tied vote goes to the nearest", []float32{1, 2}, []int32{7, 3}, 2, 100},
		{"a tied vote goes to the nearest, which is wrong", []float32{1, 2}, []int32{9, 7}, 2, 0},
		{"the nearest of the tied classes", []float32{1, 2, 3, 4, 5}, []int32{0, 7, 3, 3, 7}, 5, 100},
		{"equally near classes split the prediction", []float32{-1, 1}, []int32{3, 7}, 1, 50},
		{"rows at one distance share the last vote", []float32{-1, 1, 1}, []int32{3, 7, 7}, 1, 100},
		{"one shared vote only ties with one whole vote", []float32{1, 2, 2, 2}, []int32{7, 3, 3, 3}, 2, 100},
		{"two shared votes beat one whole vote", []float32{1, 2, 2, 2}, []int32{7, 3, 3, 3}, 3, 0},
		{"k above the number of rows", []float32{1, 2, 3}, []int32{3, 7, 7}, 20, 100},
	} {
		actual := computeAccuracy(t, matrix.Dense{Cols: 1, Data: c.points}, c.labels, matrix.New(1, 1), []int32{7}, c.k)[0]
		assert.Equal(t, c.expected, actual, c.name)
	}
}

func TestKNN_InvariantToRowOrderAndLabelValues(t *testing.T) {
	const classCount = 4
	type split struct {
		rows   matrix.Dense
		labels []int32
	}
	for seed := range 20 {
		rng := random.Stream(seed, "case", 0)
		width := 2 // The search uses a k-d tree.
		if seed%2 == 1 {
			width = 12 // The search uses brute force.
		}
		classPermutation := rng.Perm(classCount)
		// makeSplit returns n labelled rows, and a copy with the rows shuffled and the classes renumbered.
		makeSplit := func(rowSeed, n int) (original, shuffled split) {
			// Integer coordinates produce many tied distances.
			gaussian := mltest.NewGaussianRows(rowSeed, n, width)
			original.rows = mltest.MapEntries(gaussian, func(_, _ int, v float32) float32 { return float32(math.Round(float64(v))) })
			for range n {
				original.labels = append(original.labels, rng.Int32N(classCount))
			}
			order := rng.Perm(n)
			shuffled.rows = matrix.Gather(original.rows, order)
			for _, row := range order {
				class := original.labels[row]
				shuffled.labels = append(shuffled.labels, int32(100*classPermutation[class]))
			}
			return original, shuffled
		}
		train, shuffledTrain := makeSplit(2*seed, 150)
		test, shuffledTest := makeSplit(2*seed+1, 60)
		// The order of ks must not matter either.
		expected := computeAccuracy(t, train.rows, train.labels, test.rows, test.labels, 20, 10, 5, 1)
		slices.Reverse(expected)
		actual := computeAccuracy(t, shuffledTrain.rows, shuffledTrain.labels, shuffledTest.rows, shuffledTest.labels, 1, 5, 10, 20)
		assert.Equal(t, expected, actual, "seed %d", seed)
	}
}

func BenchmarkKNN(b *testing.B) {
	labels := make([]int32, 60_000)
	for i := range labels {
		labels[i] = int32(i % 10)
	}
	for _, width := range []int{2, 3, 8, 16, 128, 784} {
		b.Run(fmt.Sprint("60000x10000x", width), func(b *testing.B) {
			train, test := mltest.NewGaussianRows(0, 60_000, width), mltest.NewGaussianRows(1, 10_000, width)
			for b.Loop() {
				computeAccuracy(b, train, labels, test, labels[:10_000], 1, 5, 10, 20)
			}
		})
	}
}
