package step

import (
	"github.com/isosweep/isosweep/config"

	"github.com/isosweep/isosweep/config/catalog"
)

// Plan is a study as a graph of jobs. It is stored as a blob, and is part of the store's format.
type Plan struct {
	Study string `json:"study"`
	// Dataset is zero if the study has none.
	Dataset Dataset `json:"dataset"`
	// SelectionSplit is the split on which winners are selected, or "" if there is none.
	SelectionSplit string `json:"select"`
	// Objective is as the study states it, and is in no key. GetObjective fills in the default.
	Objective config.Objective `json:"objective,omitzero"`
	// GPU is "prefer" or "require" if the study says so. It decides where jobs run, and is in no key.
	GPU string `json:"gpu,omitempty"`
	// Commands holds the definitions of the study's own models and scores.
	Commands Commands `json:"commands,omitzero"`
	// Jobs lists each job after those that it waits for.
	Jobs   []Job   `json:"jobs"`
	Trials []Trial `json:"trials"`
	// Baselines score the nested methods of the trials, and the feature networks and projections of their metrics.
	Baselines []Trial `json:"baselines,omitempty"`
	// Search is nil for a grid.
	Search *Search `json:"search,omitempty"`
}

// HasMoreRounds reports whether another round follows once all the plan's jobs have ended.
func (p *Plan) HasMoreRounds() bool { return p.Search != nil && p.Search.HasMoreRounds }

// GetObjective returns the objective by which the plan's candidates are ranked.
func (p *Plan) GetObjective() config.Objective {
	return p.Objective.WithDefaultScore(p.Dataset.SelectionScore())
}

// GetDataKey returns the key of the data step that the plan's trials read, or "" if it has no trials or no dataset.
func (p *Plan) GetDataKey() string {
	if len(p.Trials) == 0 {
		return ""
	}
	anyTrial := p.Trials[0]
	return p.Jobs[anyTrial.Job].FirstStep().Inputs[catalog.DataKind]
}

// Search is the state of a search in one round. The next round is planned from it and from scores alone, and appends to the
// plan's Jobs.
type Search struct {
	config.Search
	// Round counts from 0.
	Round         int  `json:"round"`
	HasMoreRounds bool `json:"open,omitempty"`
	// Spaces and Seeds are the study's, for as long as the search draws points.
	Spaces []config.Space `json:"spaces,omitempty"`
	Seeds  []int          `json:"seeds,omitempty"`
	// DataName and DataSeed copy Name and Seed of the study's config.Dataset.
	DataName string `json:"data_name,omitempty"`
	DataSeed int    `json:"data_seed,omitempty"`
	// Files, Datasets and Backbones record what the study's references to files, other datasets and imported encoders
	// resolved to when it was submitted.
	Files     map[string]string                  `json:"files,omitempty"`
	Datasets  map[string]map[string]catalog.File `json:"sets,omitempty"`
	Backbones map[string]catalog.Backbone        `json:"backbones,omitempty"`
	// Values holds the scores that decided this round. It is not stored: it saves a process that plans several rounds from
	// reading each result again.
	Values JobValues `json:"-"`
}

// JobValues maps the index of a job that has ended to the values of its score step, which are nil if it diverged.
type JobValues map[int]map[string]float64

// Dataset describes a study's rows.
type Dataset struct {
	// Name is the name of a built-in dataset, or the base name of a custom dataset's path.
	Name string `json:"name"`
	// IsComplete is set for a custom dataset or the published files of a built-in one, if no limit applies.
	IsComplete bool `json:"full"`
	// DuplicateTestRowCount counts, for a custom dataset, the test rows that are also training rows.
	DuplicateTestRowCount int `json:"repeats,omitempty"`
	// DataShape.Rows excludes the validation rows.
	catalog.DataShape
}

// SelectionScore names the score that selects winners on this dataset, unless the study's objective names another.
func (d Dataset) SelectionScore() string {
	if d.Labelled {
		return "acc5"
	}
	return "trustworthiness"
}

// Trial links a TrialSpec to its job.
type Trial struct {
	Spec catalog.TrialSpec `json:"cell"`
	// DisplayedParams names the values to print beside the cell.
	DisplayedParams []string `json:"shown"`
	// Role is catalog.InputKey or catalog.GuideKey for a baseline that is a nested method, and otherwise "".
	Role string `json:"role,omitempty"`
	// Job is an index into the plan's Jobs.
	Job int `json:"job"`
	// Paused is set if Job stops at a rung of successive halving, and Pruned if the trial does not continue from there.
	// Rungs lists the indices of the trial's jobs at earlier rungs.
	Paused bool  `json:"paused,omitempty"`
	Pruned bool  `json:"pruned,omitempty"`
	Rungs  []int `json:"rungs,omitempty"`
	// Point holds the coordinates at which TPE drew the trial, and Space is an index into Search.Spaces.
	Point []float64 `json:"point,omitempty"`
	Space int       `json:"space,omitempty"`
}
