package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/planner/search"
	"github.com/isosweep/isosweep/starter"
)

// listNotes returns the sentences under a results table: first about the whole study, then about single methods.
func listNotes(results starter.Results) []string {
	notes := slices.Concat(listDatasetNotes(results), listObjectiveNotes(results))
	switch {
	case results.SelectedOn == "" && !results.HasDataset():
		notes = append(notes, "No trial is selected, because the study has no objective; "+
			"add one, as in objective: {score: NAME, direction: minimize}.")
	case results.SelectedOn == "":
		notes = append(notes, "No trial is selected, because the study has no validation split.")
	case results.SelectedOn == testSplit:
		notes = append(notes, "Trials are selected on the test split (select: test), so their test scores are optimistic.")
	}
	if results.Search != nil {
		notes = append(notes, listSearchNotes(results)...)
	}
	if slices.ContainsFunc(results.Trials, func(t starter.Trial) bool { return t.HasInput() && t.Test["mse"] > 0 }) {
		notes = append(notes, "For a method with an input, mse and distortion are measured in the space of the input's embedding. "+
			"The other scores still compare with the dataset's rows.")
	}
	if i := slices.IndexFunc(results.Trials, func(t starter.Trial) bool { return t.Command && t.State == starter.Failed }); i >= 0 {
		notes = append(notes, fmt.Sprintf(`To see the output of a command that failed, run "isosweep logs %s".`, results.Trials[i].ID))
	}
	for _, warning := range results.Warnings {
		notes = append(notes, "Warning: "+warning+".")
	}
	return append(notes, listMethodNotes(results)...)
}

func listDatasetNotes(results starter.Results) []string {
	if !results.HasDataset() {
		return nil
	}
	dataset := fmt.Sprintf("The dataset is %s, with %d training rows", results.Dataset.Name, results.Dataset.Rows)
	if !results.Dataset.IsComplete {
		dataset += " (not the full set)"
	}
	notes := []string{dataset + "."}
	if count := results.Dataset.DuplicateTestRowCount; count > 0 {
		notes = append(notes, fmt.Sprintf("%d test rows also occur among the training rows, so the test scores are optimistic.", count))
	}
	return notes
}

func omitsLatent(results starter.Results) bool {
	return len(results.Trials) > 0 && results.Trials[0].OmitsLatent
}

// describeGrouping names what the candidates of a starter.Group have in common.
func describeGrouping(results starter.Results) string {
	if omitsLatent(results) {
		return "method"
	}
	return "method and m"
}

func listSearchNotes(results starter.Results) []string {
	settings := results.Search
	strategy := "The search strategy is " + settings.Strategy
	if settings.Trials > 0 {
		strategy += fmt.Sprintf(", with seed %d and up to %d candidates for each %s", settings.Seed, settings.Trials, describeGrouping(results))
	}
	notes := []string{strategy + "."}
	if settings.Strategy == config.Halving {
		notes = append(notes, fmt.Sprintf(
			"At each rung, 1 in %d candidates continues. A pruned trial shows the scores of its last rung.", settings.Factor))
	}
	if results.SelectedOn == testSplit && settings.IsAdaptive() {
		notes = append(notes, "The search was guided by TEST scores.")
	}
	if results.HasMoreRounds {
		notes = append(notes, "The search has more rounds to run.")
	}
	return notes
}

// listMethodNotes returns sentences of the form "For ae (m=2) and vae (m=2), CLAUSE.", one for each distinct clause.
func listMethodNotes(results starter.Results) (notes []string) {
	var clauses []string
	subjectsByClause := map[string][]string{}
	addClauses := func(method string, latent int, methodClauses ...string) {
		subject := fmt.Sprintf("%s (m=%d)", method, latent)
		if omitsLatent(results) {
			subject = method
		}
		for _, clause := range methodClauses {
			if subjectsByClause[clause] == nil {
				clauses = append(clauses, clause)
			}
			subjectsByClause[clause] = append(subjectsByClause[clause], subject)
		}
	}
	for _, tie := range results.Ties {
		addClauses(tie.Method, tie.Latent, describeTie(tie, results.SelectedOn, results.GetObjective().Score))
	}
	pcaErrors := collectPCAErrors(results)
	expectsCandidates := results.HasMoreRounds && results.Search.Strategy == config.TPE
	for _, group := range results.GroupTrials() {
		trials := slices.Concat(group...)
		method, latent := trials[0].Method(), trials[0].Latent
		if results.SelectedOn != "" {
			addClauses(method, latent, describeSelection(results, group, expectsCandidates)...)
		}
		addClauses(method, latent, describeFits(trials)...)
		addClauses(method, latent, describeReconstruction(group, pcaErrors[latent])...)
		addClauses(method, latent, describeFailedScores(trials)...)
	}
	for _, baseline := range results.Baselines {
		reconstructionClauses := describeReconstruction(starter.Group{{&baseline}}, pcaErrors[baseline.Latent])
		baseline.Model = FormatBaselineName(baseline.Model, baseline.Role)
		addClauses(baseline.Method(), baseline.Latent, describeFits([]*starter.Trial{&baseline})...)
		addClauses(baseline.Method(), baseline.Latent, reconstructionClauses...)
	}
	for _, clause := range clauses {
		subjects := english.WordSeries(slices.Compact(subjectsByClause[clause]), "and")
		notes = append(notes, fmt.Sprintf("For %s, %s.", subjects, clause))
	}
	return notes
}

// describeTie returns a clause about a tie on the selection score, which is measured on split.
func describeTie(tie starter.Tie, split, score string) string {
	criterion := "the alphabetical order of their parameters"
	switch tie.DecidedBy {
	case search.ByMSE:
		criterion = "the lower " + split + " mse"
	case search.ByTrustworthiness:
		criterion = "the higher " + split + " trustworthiness"
	}
	if tie.Rung > 0 {
		return fmt.Sprintf("%d candidates tied on %s %s at rung %d, and %s decided which continued",
			len(tie.Trials), split, score, tie.Rung, criterion)
	}
	return fmt.Sprintf("%d candidates tie for the best %s %s, and %s decides", len(tie.Trials), split, score, criterion)
}

// describeSelection returns a clause if the selection among the trials of one method and m is missing, provisional, or at
// the boundary of the grid. expectsCandidates says that a later round of the search may add candidates.
func describeSelection(results starter.Results, group starter.Group, expectsCandidates bool) []string {
	trials := slices.Concat(group...)
	isUnfinished := expectsCandidates || slices.ContainsFunc(trials, func(t *starter.Trial) bool {
		return t.State == starter.Pending || t.State == starter.Running || t.State == starter.Cancelled || t.AwaitsScores()
	})
	selectedIndex := slices.IndexFunc(trials, func(t *starter.Trial) bool { return t.Selected })
	switch {
	case selectedIndex < 0 && isUnfinished:
		return []string{"no trial is selected yet"}
	case selectedIndex < 0:
		return []string{"no trial is selected, because " + explainMissingSelection(results, group)}
	case isUnfinished:
		return []string{"the selected trial is the best so far, and an unfinished one may replace it"}
	case len(trials[selectedIndex].BoundaryParams) > 0:
		return []string{fmt.Sprintf("the selected trial has the lowest or highest %s tried, so a wider range may score better",
			english.WordSeries(trials[selectedIndex].BoundaryParams, "and"))}
	}
	return nil
}

// describeFailedScores returns a clause for each command score that failed for some of trials, with its first cause.
func describeFailedScores(trials []*starter.Trial) (clauses []string) {
	isReported := map[string]bool{}
	for _, trial := range trials {
		for _, score := range trial.UnfinishedScores {
			if score.State == starter.Failed && !isReported[score.Name] {
				isReported[score.Name] = true
				cause := strings.TrimSuffix(CollapseWhitespace(score.Error), ".")
				clauses = append(clauses, fmt.Sprintf("the score %s failed: %s", score.Name, cause))
			}
		}
	}
	return clauses
}

func hasNestedMethod(trial *starter.Trial) bool {
	return slices.ContainsFunc(catalog.NestedKeys[:], catalog.TrialSpec{Values: trial.Hyperparameters}.HasNested)
}

// describeFits returns clauses about how the trials of one method and m were fitted, including their stored warnings.
func describeFits(trials []*starter.Trial) (clauses []string) {
	isSupervised := slices.ContainsFunc(trials, func(t *starter.Trial) bool { return t.Supervised })
	if isSupervised && trials[0].Command {
		clauses = append(clauses, "the command or its input was given labels (supervised)")
	} else if isSupervised {
		subject := "the embedding"
		if trials[0].Metric != "" && trials[0].Metric != "identity" && !slices.ContainsFunc(trials, hasNestedMethod) {
			subject = "the metric"
		}
		clauses = append(clauses, subject+" was learned from labels or from constraints between rows")
	}
	var selectedTrials []*starter.Trial
	for _, trial := range trials {
		if landmarkCount := trial.Fit["landmarks"]; landmarkCount > 0 {
			clauses = append(clauses, fmt.Sprintf("shortest paths are measured from %.0f landmarks", landmarkCount))
		}
		clauses = append(clauses, trial.Warnings...)
		if trial.Selected {
			selectedTrials = append(selectedTrials, trial)
		}
	}
	// One rank-deficient trial is reported, and a selected one if possible.
	for _, trial := range slices.Concat(selectedTrials, trials) {
		rank, isMeasured := trial.Test["rank"]
		if trial.Command || !isMeasured || int(rank) >= trial.Latent {
			continue
		}
		cause := "the feature network's rank is too low for this m"
		if trial.Test["identity_rank"] <= rank {
			cause = "the decoder uses no more of the latent dimensions"
		}
		return append(clauses, fmt.Sprintf("the pullback metric G has rank %g, since %s (trial %s)", rank, cause, trial.ID))
	}
	return clauses
}
