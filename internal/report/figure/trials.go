package figure

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

// trial joins a trial's results to its job.
type trial struct {
	*starter.Trial
	job    step.Job
	status starter.JobStatus
}

// candidate is one combination of hyperparameters. trials omits the seeds that share the first seed's job.
type candidate struct {
	starter.Candidate
	trials []trial
}

// group holds the candidates of one method and latent size. Figures with one panel for each method show its representative:
// the first seed of starter.Results.FindBestCandidate, or else the first finished trial, or else the first trial.
type group struct {
	candidates     []candidate
	representative trial
}

func groupTrials(status starter.Status, results starter.Results) (groups []group) {
	jobIndices := map[*starter.Trial]int{}
	for i, planned := range status.Plan.Trials {
		jobIndices[&results.Trials[i]] = planned.Job
	}
	for _, candidates := range results.GroupTrials() {
		var g group
		bestCandidate := results.FindBestCandidate(candidates)
		for _, seeds := range candidates {
			c := candidate{Candidate: seeds}
			for _, result := range seeds {
				t := trial{result, status.Plan.Jobs[jobIndices[result]], status.Jobs[jobIndices[result]]}
				if len(c.trials) == 0 || c.trials[0].ID != t.ID {
					c.trials = append(c.trials, t)
				}
				isBest := bestCandidate != nil && result == bestCandidate[0]
				if g.representative.Trial == nil || isBest || t.isDone() && !g.representative.isDone() {
					g.representative = t
				}
			}
			g.candidates = append(g.candidates, c)
		}
		groups = append(groups, g)
	}
	return groups
}

// listNestedTrials returns the baselines that are the input or the guide of a trial.
func (b *builder) listNestedTrials() (trials []trial) {
	for i, planned := range b.status.Plan.Baselines {
		if planned.Role != "" {
			trials = append(trials, trial{&b.results.Baselines[i], b.status.Plan.Jobs[planned.Job], b.status.Jobs[planned.Job]})
		}
	}
	return trials
}

// filterRepresentatives returns the groups' representatives for which predicate is true.
func (b *builder) filterRepresentatives(predicate func(trial) bool) (representatives []trial) {
	for _, g := range b.groups {
		if predicate(g.representative) {
			representatives = append(representatives, g.representative)
		}
	}
	return representatives
}

// getFirstDoneTrial returns the candidate's first finished trial, or its first trial if none is finished.
func (c candidate) getFirstDoneTrial() trial {
	return c.trials[max(0, slices.IndexFunc(c.trials, trial.isDone))]
}

func (c candidate) isPruned() bool { return c.trials[0].State == starter.Pruned }

func (t trial) isDone() bool { return t.State == starter.Done }

func (t trial) isNetwork() bool { return catalog.Models()[t.Model].IsNetwork }

func (t trial) getManifest(kind string) artifacts.Manifest { return t.status.Manifests.Get(kind) }

// mayHaveEmbeddings is false for a command that has ended without writing embeddings, or that has no rows to embed.
func (t trial) mayHaveEmbeddings() bool {
	hasRows := t.job.FirstStep().Inputs[catalog.DataKind] != ""
	return !t.Command || hasRows && (!t.HasScores() || t.getManifest(catalog.ScoreKind).Outputs[catalog.EmbeddingsBlob] != "")
}

// checkHasResult returns nil for a finished or pruned trial, and otherwise the reason why it has no result.
func (t trial) checkHasResult() error {
	switch t.State {
	case starter.Done, starter.Pruned:
		return nil
	case starter.Diverged:
		return errors.New(string(t.State))
	}
	return errors.New(report.DescribeUnfinishedTrial(*t.Trial))
}

// formatMethod returns a trial's model, metric and role, as in "irae (invden)" or "umap guide".
func (t trial) formatMethod() string {
	method := t.Model
	if t.Metric != "" {
		method += " (" + t.Metric + ")"
	}
	return strings.TrimSpace(method + " " + t.Role)
}

// formatTitle returns a trial's method and its displayed parameters except omittedParams, as in "irae (invden), α = 0.01".
func (t trial) formatTitle(omittedParams ...string) string {
	names := slices.DeleteFunc(slices.Clone(t.DisplayedParams), func(name string) bool { return slices.Contains(omittedParams, name) })
	return strings.Join(slices.Insert(t.formatParams(names), 0, t.formatMethod()), ", ")
}

// maxValueRunes is the length to which a title truncates a parameter's value.
const maxValueRunes = 32

// formatParams formats the named parameters, as in "α = 0.01". A nested method is "guide = umap".
func (t trial) formatParams(names []string) (parts []string) {
	symbols := map[string]string{"alpha": "α", "epsilon": "ε"}
	for _, name := range names {
		label := report.ShortenParamName(name)
		if !t.Command {
			label = cmp.Or(symbols[name], label)
		}
		parts = append(parts, label+" = "+truncateMiddle(report.FormatParam(t.Params[name]), maxValueRunes))
	}
	return parts
}

// formatWithLatent appends the trial's latent size to title, as in "ae, m = 2", unless the study has no use for it.
func (t trial) formatWithLatent(title string) string {
	if t.OmitsLatent {
		return title
	}
	return fmt.Sprintf("%s, m = %d", title, t.Latent)
}

// formatMetricTitle returns a trial's metric and its parameters, as in "invden metric, ε = 1".
func (t trial) formatMetricTitle() string {
	metricParams := param.ListNames(slices.Concat(catalog.LookupMetric(t.Metric).Params, catalog.LookupMetric(t.Metric).Dependency.Params))
	names := slices.DeleteFunc(slices.Clone(t.DisplayedParams), func(name string) bool { return !slices.Contains(metricParams, name) })
	return strings.Join(slices.Insert(t.formatParams(names), 0, t.Metric+" metric"), ", ")
}

// formatFigureID joins words into a valid Figure.ID, as in "curves-autoencoders-m2".
func formatFigureID(words ...any) string {
	text := strings.ReplaceAll(fmt.Sprintln(words...), " = ", "")
	return strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(text), "-"), "-")
}

// buildPanel returns a panel for the trial, whose subtitle has the test score scoreName, if any. fill sets the layers.
// The panel is a placeholder if the trial has no result or fill returns an error.
func (t trial) buildPanel(scoreName string, fill func(*Panel) error) Panel {
	p := Panel{Title: t.formatTitle(), Subtitle: fmt.Sprintf("trial %s, seed %d, m = %d", t.ID, t.Seed, t.Latent), TrialIDs: []string{t.ID}}
	if value, ok := t.Test[scoreName]; ok {
		p.Subtitle += fmt.Sprintf(", test %s %#.4g", strings.TrimSuffix(scoreName, "worthiness"), value)
	}
	if t.State == starter.Pruned {
		p.Subtitle += ", pruned" + report.FormatTrainingLength(*t.Trial)
	} else if t.IsInfeasible() {
		p.Subtitle += ", infeasible"
	}
	err := t.checkHasResult()
	if err == nil {
		err = fill(&p)
	}
	if err != nil {
		return p.toPlaceholder(err)
	}
	return p
}

// toPlaceholder returns a panel with the same titles that shows reason instead of any layers.
func (p Panel) toPlaceholder(reason error) Panel {
	return Panel{Title: p.Title, Subtitle: p.Subtitle, TrialIDs: p.TrialIDs, MissingReason: reason.Error(), X: Axis{Max: 1}, Y: Axis{Max: 1}}
}

// formatTrialIDs returns the subtitle of a panel made from these trials, with at most 3 IDs.
func formatTrialIDs(ids []string) string {
	switch {
	case len(ids) == 0:
		return ""
	case len(ids) == 1:
		return "trial " + ids[0]
	case len(ids) <= 3:
		return "trials " + strings.Join(ids, ", ")
	}
	return fmt.Sprintf("trials %s and %d more", strings.Join(ids[:2], ", "), len(ids)-2)
}

// chooseColumnCount returns the column count that distributes panelCount panels evenly over rows of at most 5.
func chooseColumnCount(panelCount int) int {
	rowCount := (panelCount + 4) / 5
	return (panelCount + rowCount - 1) / rowCount
}

// getNumericParam returns a numeric parameter of a built-in method, or 0 if the trial has none of that name.
func (t trial) getNumericParam(name string) float64 {
	if t.Command { // Its names have no meaning here.
		return 0
	}
	value, _ := param.ToFloat(t.Hyperparameters[name])
	return value
}

func (t trial) getAlpha() float64 { return t.getNumericParam("alpha") }
