package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

// ListJobLabels returns a label for each of plan.Jobs: FormatTrialLabel for a trial, "SCORE of LABEL" for a command score,
// and the step kind for a shared step. trials is parallel to plan.Trials.
func ListJobLabels(plan *step.Plan, trials []starter.Trial) []string {
	labels := make([]string, len(plan.Jobs))
	for i, job := range plan.Jobs {
		labels[i] = job.FirstStep().Kind
	}
	for _, baseline := range plan.Baselines {
		labels[baseline.Job] = formatBaselineLabel(baseline)
	}
	for i, trial := range plan.Trials {
		label := FormatTrialLabel(trials[i])
		labels[trial.Job] = label
		rungJobs := trial.Rungs
		if trial.Paused {
			rungJobs = append(slices.Clone(rungJobs), trial.Job)
		}
		for rung, job := range rungJobs {
			labels[job] = fmt.Sprintf("%s, rung %d", label, rung+1)
		}
	}
	scoredLabels := map[string]string{} // By the key of a command score's job, which follows the job that it scores.
	for i, job := range plan.Jobs {
		for _, key := range job.ScoreKeys {
			scoredLabels[key] = labels[i]
		}
		if name := starter.GetCommandScoreName(job); name != "" {
			labels[i] = name + " of " + scoredLabels[job.Key]
		}
	}
	return labels
}

// FormatTrialLabel returns a name that is unique within the trial's study, as in "irae invden m=2 alpha=0.1 seed=0".
func FormatTrialLabel(trial starter.Trial) string {
	parts := []string{trial.Method(), fmt.Sprint("m=", trial.Latent), formatParams(trial), fmt.Sprint("seed=", trial.Seed)}
	if trial.OmitsLatent {
		parts[1] = ""
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// FormatBaselineName returns a name that distinguishes a baseline from the study's own trials of the same model.
func FormatBaselineName(model, role string) string {
	if role != "" {
		return model + " " + role
	}
	if catalog.LookupModel(model).IsLinear {
		return model + " metric"
	}
	return model + " features"
}

// formatBaselineLabel is FormatBaselineName, with the latent size and the parameters of a nested method.
func formatBaselineLabel(baseline step.Trial) string {
	name := FormatBaselineName(baseline.Spec.Model, baseline.Role)
	if baseline.Role == "" {
		return name
	}
	params := formatParams(starter.Trial{DisplayedParams: baseline.DisplayedParams, Params: baseline.Spec.Values})
	return strings.TrimSpace(fmt.Sprintf("%s m=%d %s", name, baseline.Spec.Latent, params))
}

// formatParams formats a trial's displayed parameters, as in "alpha=0.01 epsilon=1".
func formatParams(trial starter.Trial) string {
	parts := make([]string, len(trial.DisplayedParams))
	for i, name := range trial.DisplayedParams {
		parts[i] = ShortenParamName(name) + "=" + FormatParam(trial.Params[name])
	}
	return strings.Join(parts, " ")
}

// ShortenParamName returns the name under which labels show a parameter: "guide" for "guide.model", and so on.
func ShortenParamName(name string) string {
	prefix := strings.TrimSuffix(name, ".model")
	if slices.Contains(catalog.NestedKeys[:], prefix[strings.LastIndex(prefix, ".")+1:]) {
		return prefix
	}
	return name
}

// FormatParam formats a parameter's value for a label. It quotes a string that is empty or has a space or a control character.
func FormatParam(value any) string {
	text, isString := value.(string)
	if isString && (text == "" || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) })) {
		return strconv.Quote(text)
	}
	return formatValue(value)
}

// formatValue formats a parameter or score, with a list as [256,128] or ["a","b"].
func formatValue(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = formatValue(item)
			if text, isString := item.(string); isString {
				items[i] = strconv.Quote(text)
			}
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	return strings.ReplaceAll(fmt.Sprint(value), " ", ",")
}

// CollapseWhitespace puts text on one line, for a table's cell or a note.
func CollapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }
