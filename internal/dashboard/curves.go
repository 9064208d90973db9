package dashboard

import (
	"cmp"
	"slices"
	"time"

	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

// maxCurveTrials is the maximum number of trials whose stored loss curves a page shows.
const maxCurveTrials = 48

type curvesView struct {
	Figures []figure.Figure `json:"figures"`
	// ShownCount is the number of trials in Figures, and TrialCount the number in the study.
	ShownCount int `json:"shown"`
	TrialCount int `json:"trials"`
}

// getCurves returns figures of the stored loss curves, from finished trials and from checkpoints.
func (d *Dashboard) getCurves(s studySnapshot) (any, error) {
	plan := *s.Plan
	plan.Trials = selectCurveTrials(s)
	status := s.Status
	status.Plan = &plan
	figures, err := figure.Build(d.ctx, d.store, status, figure.Options{CurvesOnly: true, CurveCache: s.curves, DevicePool: d.devices})
	if err != nil {
		return nil, err
	}
	// Build returns placeholders for curves that have no checkpoint yet, which the dashboard omits.
	figuresWithLines := slices.DeleteFunc(figures.Figures, func(f figure.Figure) bool { return len(f.Panels[0].Lines) == 0 })
	return curvesView{Figures: figuresWithLines, ShownCount: len(plan.Trials), TrialCount: len(s.Plan.Trials)}, nil
}

// selectCurveTrials returns up to maxCurveTrials trials, in the study's order. It prefers running or partly trained
// trials, then selected trials, then the most recently finished trials.
func selectCurveTrials(s studySnapshot) (selected []step.Trial) {
	order := make([]int, len(s.trials))
	priority := make([]int, len(s.trials))
	finishTimes := make([]time.Time, len(s.trials))
	for i, t := range s.trials {
		order[i] = i
		finishTimes[i] = s.Jobs[s.Plan.Trials[i].Job].Manifests.First().Finished
		if t.State == starter.Running || (t.Steps > 0 && finishTimes[i].IsZero()) {
			priority[i] = 2
		} else if t.Selected {
			priority[i] = 1
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(priority[b]-priority[a], finishTimes[b].Compare(finishTimes[a])) })
	order = order[:min(len(order), maxCurveTrials)]
	slices.Sort(order)
	for _, i := range order {
		selected = append(selected, s.Plan.Trials[i])
	}
	return selected
}
