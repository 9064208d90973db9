// Package mltest provides test helpers for the ml packages.
package mltest

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/training"
)

// OpenCPU opens a one-thread CPU device that is closed when the test ends.
func OpenCPU(t testing.TB) *device.Device {
	d := testutil.Must(device.Open("cpu", 1))
	t.Cleanup(d.Close)
	return d
}

// ToFloat64 converts values to float64.
func ToFloat64(values []float32) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = float64(v)
	}
	return out
}

// NumericalGradient returns the gradient of f with respect to x by central differences. It perturbs x in place, so f
// must read x.
func NumericalGradient(x []float64, f func() float64) []float64 {
	const h = 1e-6
	gradient := make([]float64, len(x))
	for i, v := range x {
		x[i] = v + h
		above := f()
		x[i] = v - h
		gradient[i] = (above - f()) / (2 * h)
		x[i] = v
	}
	return gradient
}

// AssertNear fails the test unless each element of actual is within tolerance·max|expected| of expected's.
func AssertNear[T float32 | float64](t testing.TB, name string, actual, expected []T, tolerance float64) {
	t.Helper()
	if len(actual) != len(expected) || len(expected) == 0 {
		t.Fatalf("%s: got %d values, expected %d", name, len(actual), len(expected))
	}
	var maxMagnitude float64
	for _, w := range expected {
		maxMagnitude = max(maxMagnitude, math.Abs(float64(w)))
	}
	for i, w := range expected {
		if !(math.Abs(float64(actual[i]-w)) <= tolerance*maxMagnitude) {
			t.Errorf("%s[%d]: got %v, expected %v", name, i, actual[i], w)
			return
		}
	}
}

// LoadReference reads testdata/reference.json, which scripts/references.py writes.
func LoadReference[T any](t testing.TB) (values T) {
	if err := json.Unmarshal(testutil.Must(os.ReadFile("testdata/reference.json")), &values); err != nil {
		t.Fatal(err)
	}
	return values
}

// Train runs up to steps training steps, and stops early at the end of the schedule. It resumes from snapshot unless
// that is nil.
func Train(t testing.TB, d *device.Device, p training.Problem, s training.Schedule, snapshot []byte, steps int) *training.Trainer {
	trainer := testutil.Must(training.New(d, p, s, snapshot))
	t.Cleanup(trainer.Close)
	done, total := trainer.GetProgress()
	for range min(steps, total-done) {
		testutil.Must(trainer.Step())
	}
	return trainer
}

// AllSteps makes Train run to the end of any test's schedule.
const AllSteps = 1 << 30

// NewGaussianRows returns a seeded matrix of standard normal values.
func NewGaussianRows(seed, rows, cols int) matrix.Dense {
	return matrix.Dense{Cols: cols, Data: random.Normal(random.Stream(seed, "test", 0), rows*cols)}
}

// EntryFunc returns the new value of the matrix entry at row and col, whose old value is v.
type EntryFunc func(row, col int, v float32) float32

// MapEntries returns a copy of m with transform applied to each entry.
func MapEntries(m matrix.Dense, transform EntryFunc) matrix.Dense {
	out := matrix.New(m.Len(), m.Cols)
	for i, v := range m.Data {
		out.Data[i] = transform(i/m.Cols, i%m.Cols, v)
	}
	return out
}

// MakeRows returns standard normal rows from a fixed seed, with transform applied to each entry.
func MakeRows(rows, cols int, transform EntryFunc) matrix.Dense {
	return MapEntries(NewGaussianRows(1, rows, cols), transform)
}

// ReverseRows returns a copy of m with its rows in reverse order.
func ReverseRows(m matrix.Dense) matrix.Dense {
	rows := slices.Collect(slices.Chunk(m.Data, m.Cols))
	slices.Reverse(rows)
	return matrix.Dense{Cols: m.Cols, Data: slices.Concat(rows...)}
}
