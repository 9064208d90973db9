package starter

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/step"
)

// Results is a study's table of trials. "isosweep run --json" and "isosweep results --json" print it.
type Results struct {
	Study   string       `json:"study"`
	Dataset step.Dataset `json:"dataset"`
	// SelectedOn is the split on which the best candidates are selected, or "" if none are.
	SelectedOn string `json:"selected_on,omitempty"`
	// Objective ranks the candidates. It is zero if SelectedOn is "".
	Objective config.Objective `json:"objective,omitzero"`
	// Search is nil for a grid.
	Search *config.Search `json:"search,omitempty"`
	// HasMoreRounds is true if the search has rounds that are not planned yet.
	HasMoreRounds bool    `json:"open,omitempty"`
	Trials        []Trial `json:"trials"`
	// Baselines holds the scores of the study's nested methods, and of the features that its metrics use. For features,
	// Latent is their number.
	Baselines []Trial `json:"baselines,omitempty"`
	// Ties lists the winners and the halving rungs that the selection score alone did not decide.
	Ties []Tie `json:"ties,omitempty"`
	// Warnings holds reasons to doubt the selection.
	Warnings []string `json:"warnings,omitempty"`
}

// HasDataset is false for a study that only sweeps commands.
func (r Results) HasDataset() bool { return r.Dataset != step.Dataset{} }

// GetObjective returns Objective, with the dataset's default score if it has none.
func (r Results) GetObjective() config.Objective {
	return r.Objective.WithDefaultScore(r.Dataset.SelectionScore())
}

// Trial is one combination of a study's parameters and a seed, with its outcome.
type Trial struct {
	ID     string `json:"id"`
	Model  string `json:"model"`
	Metric string `json:"metric,omitempty"`
	// Latent is the number of dimensions of the embeddings.
	Latent int `json:"latent"`
	// OmitsLatent is true if tables and labels leave out Latent, because the study has no dataset and one latent size.
	OmitsLatent bool `json:"-"`
	Seed        int  `json:"seed"`
	// Command is true if Model names a command of the study instead of a built-in model.
	Command bool `json:"command,omitempty"`
	// Params is the subset of Hyperparameters that tables and labels display: the method's main parameters, such as alpha,
	// and every parameter that varies within the study. DisplayedParams lists the keys of Params in display order.
	Params          param.Values `json:"params"`
	DisplayedParams []string     `json:"-"`
	// Hyperparameters holds the value of every parameter of the trial, including the defaults.
	Hyperparameters param.Values `json:"recipe"`
	State           State        `json:"state"`
	// Cached is true if the result was already stored; see JobStatus.Cached.
	Cached bool `json:"cached"`
	// Selected is true if the trial's Candidate is the best of its Group.
	Selected bool `json:"selected"`
	// Feasible says whether the trial's Candidate satisfies the objective's constraints, at its last rung if it was pruned. It
	// is nil if there are none, and until that is known. ViolatedConstraints names the scores whose means are
	// missing or out of bounds.
	Feasible            *bool    `json:"feasible,omitempty"`
	ViolatedConstraints []string `json:"violated_constraints,omitempty"`
	// BoundaryParams names the parameters in which a selected trial has the lowest or the highest value that was tried.
	BoundaryParams []string `json:"edges,omitempty"`
	// Supervised is true if labels or pairwise constraints were used to fit the model or its metric.
	Supervised bool `json:"supervised,omitempty"`
	// Fit holds statistics of the fit, such as its number of landmarks.
	Fit map[string]float64 `json:"fit,omitempty"`
	// MeanMSE and PCAMSE are the test mse of the training rows' mean and of PCA with the same Latent, or 0 if not measured.
	MeanMSE float64 `json:"mean_mse,omitempty"`
	PCAMSE  float64 `json:"pca_mse,omitempty"`
	// Warnings holds warnings about how to interpret the scores.
	Warnings []string `json:"caveats,omitempty"`
	// Role is "input" or "guide" for a baseline that is a nested method.
	Role string `json:"role,omitempty"`
	// Network is the ID of the network whose features a baseline scores. Client.Tag accepts it.
	Network string `json:"network,omitempty"`
	// Digest is the SHA-256 of the fitted model. For a command it covers the digests of all its outputs.
	Digest string `json:"digest,omitempty"`
	// Steps counts the optimizer steps taken so far. For a command with a result it is the budget that was used, in units of
	// the parameter that Budget names, or 1 if it has none.
	Steps  int    `json:"steps"`
	Budget string `json:"budget,omitempty"`
	// Validation and Test hold the scores on each split by name, such as "acc5".
	Validation map[string]float64 `json:"validation,omitempty"`
	Test       map[string]float64 `json:"test,omitempty"`
	// LastRung is the result at the last halving rung that the trial has passed, while its current job has no scores.
	LastRung *RungResult `json:"last_rung,omitempty"`
	// UnfinishedScores lists the command scores of a trial with a result that are not done.
	UnfinishedScores []UnfinishedScore `json:"unfinished_scores,omitempty"`
	Error            string            `json:"error,omitempty"`
}

// RungResult holds a trial's Steps, Validation and Test at a halving rung.
type RungResult struct {
	Steps      int                `json:"steps"`
	Validation map[string]float64 `json:"validation,omitempty"`
	Test       map[string]float64 `json:"test,omitempty"`
}

// UnfinishedScore is the state of one entry of a study's key scores, for one trial.
type UnfinishedScore struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	Error string `json:"error,omitempty"`
}

// AwaitsScores reports whether a command score of the trial has yet to end.
func (t Trial) AwaitsScores() bool {
	return slices.ContainsFunc(t.UnfinishedScores, func(s UnfinishedScore) bool { return s.State != Failed && s.State != Diverged })
}

// HasScores reports whether the trial has a result, which may be that of a halving rung.
func (t Trial) HasScores() bool { return t.Validation != nil || t.Test != nil }

// IsInfeasible reports whether the trial's Candidate is known to violate a constraint.
func (t Trial) IsInfeasible() bool { return t.Feasible != nil && !*t.Feasible }

// ListCustomScores returns the sorted names of the trial's scores on split that are not built in.
func (t Trial) ListCustomScores(split string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.Scores(split))), catalog.IsBuiltinScore)
}

// Method returns the trial's model and metric as one name, such as "irae invden".
func (t Trial) Method() string { return catalog.TrialSpec{Model: t.Model, Metric: t.Metric}.Method() }

// Scores returns the trial's scores on "validation" or "test".
func (t Trial) Scores(split string) map[string]float64 {
	if split == "test" {
		return t.Test
	}
	return t.Validation
}

// Results returns the study's trials, with the best finished candidate of each group selected.
func (s Status) Results() Results {
	r := Results{Study: s.Plan.Study, Dataset: s.Plan.Dataset, SelectedOn: s.Plan.SelectionSplit, HasMoreRounds: s.Plan.HasMoreRounds()}
	if !r.HasDataset() && s.Plan.Objective.Score == "" { // Only a dataset has a default score.
		r.SelectedOn = ""
	}
	if r.SelectedOn != "" {
		r.Objective = s.Plan.GetObjective()
	}
	if s.Plan.Search != nil {
		r.Search = &s.Plan.Search.Search
	}
	scores := newScoreReader(s)
	for _, planned := range s.Plan.Trials {
		r.Trials = append(r.Trials, s.buildTrial(planned, scores))
	}
	if !r.HasDataset() && !slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.Latent != r.Trials[0].Latent }) {
		for i := range r.Trials {
			r.Trials[i].OmitsLatent = true
		}
	}
	for _, planned := range s.Plan.Baselines {
		r.Baselines = append(r.Baselines, s.buildTrial(planned, scores))
	}
	if r.Search != nil && r.Search.Strategy == config.Halving && s.Plan.Search.Round > 0 {
		r.recordRungTies(s)
	}
	r.markFeasibility()
	r.selectWinners()
	r.checkScoreSpaces()
	r.checkValidationRows(s.countValidationRows())
	return r
}

// countValidationRows returns the size of the validation split, or 0 until the study's data step has finished. A plan can
// have further data steps, for classifiers, so this looks up the data step of a trial. All trials share that step.
func (s Status) countValidationRows() int {
	dataKey := s.Plan.GetDataKey()
	dataIndex := slices.IndexFunc(s.Plan.Jobs, func(job step.Job) bool { return job.Key == dataKey })
	if dataIndex < 0 {
		return 0
	}
	return int(s.Jobs[dataIndex].MergeValues()["validation.rows"])
}

func (s Status) buildTrial(planned step.Trial, scores scoreReader) Trial {
	spec := planned.Spec
	job, jobStatus := s.Plan.Jobs[planned.Job], s.Jobs[planned.Job]
	trial := Trial{
		ID: job.ID(), Model: spec.Model, Metric: spec.Metric, Latent: spec.Latent, Seed: spec.Seed, Role: planned.Role,
		Params: param.Values{}, DisplayedParams: planned.DisplayedParams, Hyperparameters: spec.Values,
		Supervised: s.Plan.IsSupervised(spec), Command: job.IsCommand(), Budget: s.Plan.Commands.Models[spec.Model].Budget,
		State: s.getTrialState(planned), Cached: jobStatus.Cached, Steps: jobStatus.Progress.Step, Error: jobStatus.Failure.Cause,
	}
	if first := job.FirstStep(); first.Kind == catalog.BaselineKind {
		trial.Network = step.Job{Key: first.Inputs[spec.Model]}.ID()
	}
	for _, rungJobIndex := range planned.Rungs {
		trial.Cached = trial.Cached && s.Jobs[rungJobIndex].Cached
	}
	for _, name := range planned.DisplayedParams {
		trial.Params[name] = spec.Values[name]
	}
	if jobStatus.State == Done {
		values, unfinishedScores := scores.readValues(planned.Job)
		trial.UnfinishedScores = unfinishedScores
		trial.Latent = max(trial.Latent, int(values[step.WidthValue]))
		trial.Digest = jobStatus.Manifests.First().Outputs[catalog.ModelBlob]
		if trial.Command {
			trial.Digest = computeOutputsDigest(jobStatus.Manifests.First())
		}
		trial.Validation = ExtractSplitScores(values, "validation")
		trial.Test = ExtractSplitScores(values, "test")
		trial.Fit = ExtractSplitScores(values, step.FitPrefix)
		trial.MeanMSE, trial.PCAMSE = values[step.MeanMSEValue], values[step.PCAMSEValue]
		trial.Warnings = jobStatus.Manifests.First().ResultWarnings
		if trial.Command {
			trial.Warnings = slices.Concat(trial.Warnings, jobStatus.Manifests.Get(catalog.ScoreKind).ResultWarnings)
		}
	}
	if !jobStatus.HasResult() && len(planned.Rungs) > 0 {
		trial.LastRung = s.readRungResult(planned.Rungs[len(planned.Rungs)-1], scores)
	}
	return trial
}

// readRungResult returns the result of the job at jobIndex, or nil if that job is not Done.
func (s Status) readRungResult(jobIndex int, scores scoreReader) *RungResult {
	if s.Jobs[jobIndex].State != Done {
		return nil
	}
	values, _ := scores.readValues(jobIndex)
	return &RungResult{
		Steps: s.Jobs[jobIndex].Progress.Step, Validation: ExtractSplitScores(values, "validation"), Test: ExtractSplitScores(values, "test"),
	}
}

// ExtractSplitScores returns the entries of a manifest's values whose names start with split and a dot, without that prefix.
func ExtractSplitScores(values map[string]float64, split string) map[string]float64 {
	scores := map[string]float64{}
	for name, value := range values {
		if score, ok := strings.CutPrefix(name, split+"."); ok {
			scores[score] = value
		}
	}
	return scores
}

// HasInput reports whether the trial was fitted on the embeddings of another method.
func (t Trial) HasInput() bool {
	return catalog.TrialSpec{Values: t.Hyperparameters}.HasNested(catalog.InputKey)
}

// GetInputKey returns a text that is equal for trials that were fitted in the same space. It is "" for the dataset's rows.
func (t Trial) GetInputKey() string {
	input, exists := catalog.TrialSpec{Values: t.Hyperparameters}.GetNested(catalog.InputKey)
	if !exists {
		return ""
	}
	return fmt.Sprint(input)
}
