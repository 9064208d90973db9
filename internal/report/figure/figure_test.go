package figure

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config/param"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

func TestArrays_MarshalAsLittleEndianBase64(t *testing.T) {
	// From Python: base64.b64encode(struct.pack("<2f", 1, -2.5)), and the same with "<2i", 1, -2.
	actual := Must(json.Marshal([]any{Floats{1, -2.5}, Ints{1, -2}, Floats(nil)}))
	assert.Equal(t, `["AACAPwAAIMA=","AQAAAP7///8=",""]`, string(actual))
}

func TestDownsampleLosses_PreservesMeans(t *testing.T) {
	// Term 0 equals the optimizer step, so the mean of any range is the middle step. Term 1 is infinite at the last step.
	for _, stepCount := range []int{1, 7, maxCurvePoints, 1013} {
		losses := matrix.New(stepCount, 2)
		for i := range stepCount {
			losses.Row(i)[0] = float32(i + 1)
		}
		losses.Row(stepCount - 1)[1] = float32(math.Inf(1))
		curve := downsampleLosses(losses)
		assert.Len(t, curve.steps, min(stepCount, maxCurvePoints), "points")
		assert.Equal(t, curve.steps, curve.terms[0], "a loss that equals its step")
		lastValue := curve.terms[1][len(curve.steps)-1]
		assert.True(t, math.IsNaN(float64(lastValue)), "a gap where it diverged")
	}
}

func TestGetSeriesStyle_IsDistinctUpToStyleCount(t *testing.T) {
	seen := map[string]bool{}
	for i := range 3 * styleCount {
		seen[fmt.Sprint(getSeriesStyle(i))] = true
	}
	assert.Len(t, seen, styleCount)
}

func newCompleteDataset(name string, rowCount, width int) step.Dataset {
	return step.Dataset{Name: name, IsComplete: true, Rows: rowCount, Width: width, Labelled: true}
}

// The expected accuracies are from the paper's tables 1 and 2.
func TestFindPublications_ReturnsScoresAndDifferences(t *testing.T) {
	paperSettings := param.Values{"epochs": 300.0, "batch": 100.0, "lr": 1e-4, "schedule": "constant"}
	for name, c := range map[string]struct {
		dataset             step.Dataset
		trial               starter.Trial
		expectedTable       int
		expectedAcc5        float64
		expectedDifferences []string
	}{
		"the paper's setting": {
			dataset:       newCompleteDataset("fashion-mnist", 60_000, 28*28),
			trial:         starter.Trial{Model: "ae", Latent: 2, Hyperparameters: paperSettings},
			expectedTable: 1, expectedAcc5: 73.03,
		},
		"fewer rows": {
			dataset:       newCompleteDataset("mnist", 54_000, 28*28),
			trial:         starter.Trial{Model: "irae", Metric: "vgg16", Latent: 3, Hyperparameters: paperSettings},
			expectedTable: 1, expectedAcc5: 90.17, expectedDifferences: []string{"54000 training rows, not 60000"},
		},
		"fewer epochs on CIFAR-10": {
			dataset:       newCompleteDataset("cifar10", 50_000, 3*32*32),
			trial:         starter.Trial{Model: "irae", Metric: "simclr", Latent: 128, Hyperparameters: param.Values{"epochs": 10}},
			expectedTable: 2, expectedAcc5: 45.94, expectedDifferences: []string{"epochs 10, not 300"},
		},
		"fewer epochs on MNIST": {
			dataset:       newCompleteDataset("mnist", 60_000, 28*28),
			trial:         starter.Trial{Model: "irae", Metric: "identity", Latent: 2, Hyperparameters: param.Values{"epochs": 30}},
			expectedTable: 1, expectedAcc5: 83.64, expectedDifferences: []string{"epochs 30, not 300"},
		},
	} {
		actual := FindPublications(starter.Results{Dataset: c.dataset, Trials: []starter.Trial{c.trial}})[c.trial.ID]
		assert.Equal(t, c.expectedTable, actual.Table, name)
		assert.Equal(t, c.expectedAcc5, actual.Scores["acc5"], name)
		assert.Equal(t, c.expectedDifferences, actual.Differences, name)
	}
}

func TestFindPublications_IgnoresUnpublishedSettings(t *testing.T) {
	mnist := newCompleteDataset("mnist", 60_000, 28*28)
	publishedTrials := []starter.Trial{{Model: "ae", Latent: 2}}
	for name, results := range map[string]starter.Results{
		"another latent size":        {Dataset: mnist, Trials: []starter.Trial{{Model: "ae", Latent: 8}}},
		"another model":              {Dataset: mnist, Trials: []starter.Trial{{Model: "irvae", Metric: "identity", Latent: 2}}},
		"another dataset":            {Dataset: newCompleteDataset("fashion-sample", 6000, 28*28), Trials: publishedTrials},
		"a custom table named mnist": {Dataset: newCompleteDataset("mnist", 60_000, 13), Trials: publishedTrials},
	} {
		assert.Empty(t, FindPublications(results), name)
	}
}
