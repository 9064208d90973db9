package figure

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
)

func TestFindParetoFront_MatchesDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		xSign, ySign := float32(2*rng.IntN(2)-1), float32(2*rng.IntN(2)-1)
		points := make([]candidatePoint, 1+rng.IntN(12))
		for i := range points {
			points[i].x, points[i].y = float32(rng.IntN(5)), float32(rng.IntN(5)) // Few values, so that coordinates tie.
		}
		expected := map[[2]float32]int{}
		for _, p := range points {
			dominates := func(q candidatePoint) bool {
				return xSign*q.x >= xSign*p.x && ySign*q.y >= ySign*p.y && (q.x != p.x || q.y != p.y)
			}
			if !slices.ContainsFunc(points, dominates) {
				expected[[2]float32{p.x, p.y}] = 1
			}
		}
		actual := map[[2]float32]int{}
		for _, p := range findParetoFront(points, xSign, ySign) {
			actual[[2]float32{p.x, p.y}]++
		}
		assert.Equal(t, expected, actual)
	}
}

func TestBuild_ChainedStudyWithObjective(t *testing.T) {
	s := runStudy(t, `
dataset: {path: t.csv, label: kind, id: id, validation: 0.2}
network: {widths: [8], activation: tanh}
train: {epochs: 2, batch: 20, lr: 0.01}
objective: {score: mse, constraints: {distortion: {max: 1e-4}}}
methods:
  - {model: [pca, ae]}
  - {model: irae, alpha: [0.1, 1], input: {model: ae, latent: 3}}
  - {model: vae, guide: {model: isomap, neighbors: [8, 12]}}
  - {model: vae}
`, newTableFiles())
	report := s.buildReport(t, Options{})
	assert.Subset(t, report.listIDs(), []string{"nested", "curves-ae-input-m3", "parameters-vae-m2-mse"})
	assert.Equal(t, "isomap guide, neighbors = 8", report.getFigure(t, "nested").Panels[1].Title)

	var paramNames []string
	for _, panel := range report.getFigure(t, "parameters-vae-m2-mse").Panels {
		paramNames = append(paramNames, panel.Title)
	}
	assert.Equal(t, []string{"guide.model", "guide.neighbors"}, paramNames)

	t.Run("each space has a panel with its candidates' validation scores", func(t *testing.T) {
		panels := report.getFigure(t, "pareto-distortion").Panels
		require.Len(t, panels, 2)
		assert.Equal(t, "m = 2, in the space of input = ae, input.latent = 3", panels[1].Title)
		for _, trial := range s.status.Results().Trials {
			panel, expectedMarker := panels[0], Cross
			if trial.HasInput() {
				panel = panels[1]
			} else if trial.Model == "pca" { // Only its decoder is an isometry.
				expectedMarker = Diamond
			}
			isTrial := func(v Vertex) bool { return v.TrialIDs[0] == trial.ID }
			lineIndex := slices.IndexFunc(panel.Lines, func(l Line) bool { return l.Unconnected && slices.ContainsFunc(l.Vertices, isTrial) })
			require.GreaterOrEqual(t, lineIndex, 0, trial.Model)
			line := panel.Lines[lineIndex]
			i := slices.IndexFunc(line.Vertices, isTrial)
			assert.Equal(t, Floats{float32(trial.Validation["distortion"]), float32(trial.Validation["mse"])}, Floats{line.X[i], line.Y[i]})
			assert.Equal(t, expectedMarker, line.Marker, trial.Model)
		}
		assert.Equal(t, "constraint", panels[0].Lines[0].Label)
		assert.Equal(t, Floats{1e-4, 1e-4}, panels[0].Lines[0].X)
	})

	t.Run("distortion as the objective is plotted against the default score", func(t *testing.T) {
		plan, status := *s.status.Plan, s.status
		plan.Objective = config.Objective{}.WithDefaultScore("distortion")
		status.Plan = &plan
		f := BuildScoreFigures(status)[0]
		assert.Equal(t, "pareto-acc5", f.ID)
		assert.Equal(t, "validation distortion", f.Panels[0].Y.Label)
	})
}

func TestAssignUniqueIDs_NumbersRepeatedIDs(t *testing.T) {
	report := Report{Figures: assignUniqueIDs([]Figure{{ID: formatFigureID("F1")}, {ID: formatFigureID("f1")}, {ID: "f1-2"}})}
	assert.Equal(t, []string{"f1", "f1-2", "f1-2-2"}, report.listIDs())
}
