package figure

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

// The rows are noise, so an autoencoder overfits long before its last step.
func TestBuild_DrawsValidationCurveAndBestWeights(t *testing.T) {
	const rowCount, width = 60, 40
	rows := formats.EncodeNPY(random.Normal(random.Stream(0, "noise", 0), rowCount*width), rowCount, width)
	s := runStudy(t, "dataset: {path: rows.npy, validation: 0.25}\nnetwork: {widths: [32]}\n"+
		"train: {epochs: 205, batch: 100, lr: 0.02}\nmethods: [{model: ae}]", map[string][]byte{"rows.npy": rows})
	listLines := func(s studyFixture) []Line {
		return s.buildReport(t, Options{CurvesOnly: true}).getFigure(t, "curves-autoencoders-m2").Panels[0].Lines
	}
	lines := listLines(s)
	require.Len(t, lines, 3)
	validation, best := lines[1], lines[2]
	assert.True(t, validation.Dashed)
	assert.Len(t, validation.X, 21)
	assert.Equal(t, Floats{slices.Min(validation.Y)}, best.Y)
	assert.Less(t, best.X[0], float32(100))

	manifests := s.getJob("ae").Manifests
	assert.EqualValues(t, best.X[0], manifests.Get(catalog.FitKind).Values["fit.best_step"])
	scores := manifests.Get(catalog.ScoreKind).Values
	assert.InEpsilon(t, best.Y[0], scores["validation.mse"], 1e-4, "the stored model is not the best one")
	assert.Less(t, scores[step.PCAMSEValue], scores[step.MeanMSEValue])

	running := s.withReadFaults(nil)
	*running.getJob("ae") = starter.JobStatus{State: starter.Running}
	assert.Equal(t, validation.Y[:20], listLines(running)[1].Y, "the curve in the checkpoint")
}
