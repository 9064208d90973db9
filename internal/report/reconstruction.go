package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/starter"
)

// pcaTolerance is the ratio to PCA's mse up to which an autoencoder counts as equal to PCA.
const pcaTolerance = 1.01

// collectPCAErrors returns the test mse of the study's own PCA of the dataset's rows, by latent size.
func collectPCAErrors(results starter.Results) map[int]float64 {
	errorsByLatent := map[int]float64{}
	for _, trials := range [][]starter.Trial{results.Trials, results.Baselines} {
		for i := range trials {
			if trial := &trials[i]; trial.Model == "pca" && !trial.HasInput() && trial.HasScores() {
				errorsByLatent[trial.Latent] = trial.Test["mse"]
			}
		}
	}
	return errorsByLatent
}

// findBetterReference names the simplest reference whose test mse is below that of an autoencoder's finished candidate, and returns
// that mse. name is "" if there is none. studyPCAError is from collectPCAErrors, or 0.
func findBetterReference(candidate starter.Candidate, studyPCAError float64) (name string, referenceError float64) {
	first := candidate[0]
	if !catalog.LookupModel(first.Model).IsNetwork || !candidate.IsDone() {
		return "", 0
	}
	suffix := " of its input"
	pcaError := first.PCAMSE
	if !first.HasInput() {
		suffix = ""
		pcaError = cmp.Or(studyPCAError, pcaError)
	}
	mse := candidate.ComputeMean(testSplit, "mse")
	switch {
	case first.MeanMSE > 0 && mse > first.MeanMSE:
		return "the training mean" + suffix, first.MeanMSE
	case pcaError > 0 && mse > pcaTolerance*pcaError:
		return "PCA" + suffix, pcaError
	}
	return "", 0
}

// describeReconstruction returns a clause for each reference that reconstructs the test rows better than some candidates of group.
func describeReconstruction(group starter.Group, studyPCAError float64) (clauses []string) {
	var references []string
	candidatesByReference := map[string][]starter.Candidate{}
	for _, candidate := range group {
		name, referenceError := findBetterReference(candidate, studyPCAError)
		if name == "" {
			continue
		}
		reference := fmt.Sprintf("%s (mse %.4g)", name, referenceError)
		if candidatesByReference[reference] == nil {
			references = append(references, reference)
		}
		candidatesByReference[reference] = append(candidatesByReference[reference], candidate)
	}
	for _, reference := range references {
		clause := "the test rows are reconstructed worse than by " + reference
		if candidates := candidatesByReference[reference]; len(candidates) < len(group) {
			clause += fmt.Sprintf(" in %d of %d candidates", len(candidates), len(group))
			if slices.ContainsFunc(candidates, func(c starter.Candidate) bool { return c[0].Selected }) {
				clause += ", including the selected one"
			}
		}
		clauses = append(clauses, clause)
	}
	return clauses
}
