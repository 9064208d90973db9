package starter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/step"
)

// EstimateJobSeconds returns, for each job, the time that its training still needs at operationsPerSecond. The time of a
// command follows from the other jobs of its program instead, and is 0 until one of those has finished or reported progress.
func (s Status) EstimateJobSeconds(operationsPerSecond float64) []float64 {
	secondsPerBudgetUnit := s.measureCommands()
	optimizerStepsByKey := map[string]int{} // A job resumes from the last optimizer step of the job that Job.After names.
	for _, job := range s.Plan.Jobs {
		optimizerStepsByKey[job.Key] = job.Cost.Steps
	}
	seconds := make([]float64, len(s.Jobs))
	for i, job := range s.Plan.Jobs {
		status := s.Jobs[i]
		remainingSteps := job.Cost.Steps - optimizerStepsByKey[job.After]
		switch progress := status.Progress; {
		case !status.isPendingOrRunning() || len(status.Manifests) > 0:
		case !job.IsCommand():
			remainingSteps = min(remainingSteps, job.Cost.Steps-progress.Step)
			seconds[i] = float64(max(0, remainingSteps)) * job.Cost.Work / operationsPerSecond
		case progress.StepsPerSecond > 0:
			seconds[i] = float64(progress.Total-progress.Step) / progress.StepsPerSecond
		default:
			seconds[i] = float64(remainingSteps) * secondsPerBudgetUnit[getProgramKey(job)]
		}
	}
	return seconds
}

// getProgramKey returns a text that is equal for the jobs that run one command.
func getProgramKey(job step.Job) string {
	return strings.Join(job.FirstStep().Command.Argv, " ") + job.FirstStep().Files[catalog.CommandArchive]
}

// measureCommands returns, by getProgramKey, the mean time for one unit of budget among the finished and the running commands.
func (s Status) measureCommands() map[string]float64 {
	seconds, budgets := map[string]float64{}, map[string]float64{}
	for i, job := range s.Plan.Jobs {
		status := s.Jobs[i]
		switch {
		case !job.IsCommand():
			continue
		case status.State == Done:
			seconds[getProgramKey(job)] += status.Manifests.First().Seconds
		case status.State == Running && status.Progress.StepsPerSecond > 0:
			seconds[getProgramKey(job)] += float64(status.Progress.Total) / status.Progress.StepsPerSecond
		default:
			continue
		}
		budgets[getProgramKey(job)] += float64(job.Cost.Steps)
	}
	for key, budget := range budgets {
		seconds[key] /= budget
	}
	return seconds
}

// EstimateRemainingSeconds estimates the duration of the remaining training on slotCount slots that each perform
// operationsPerSecond. It simulates the schedule: first the running jobs, then the others in launch order, each on the
// least loaded slot.
func (s Status) EstimateRemainingSeconds(slotCount int, operationsPerSecond float64) float64 {
	durations := s.EstimateJobSeconds(operationsPerSecond)
	slotLoads := make([]float64, slotCount)
	endTimes := map[string]float64{}
	lastEndTime := 0.0
	for _, schedulesRunningJobs := range []bool{true, false} {
		for i, job := range s.Plan.Jobs {
			if durations[i] == 0 || (s.Jobs[i].State == Running) != schedulesRunningJobs {
				continue
			}
			readyTime := endTimes[job.After]
			for _, dependency := range job.Dependencies {
				readyTime = max(readyTime, endTimes[dependency])
			}
			slotIndex := slices.Index(slotLoads, slices.Min(slotLoads))
			endTimes[job.Key] = max(readyTime, slotLoads[slotIndex]) + durations[i]
			slotLoads[slotIndex] += durations[i] // The wait for dependencies is no load, since the slot runs later jobs meanwhile.
			lastEndTime = max(lastEndTime, endTimes[job.Key])
		}
	}
	return lastEndTime
}

// ComputeThroughput returns the number of jobs that are training, and their mean operations per second. If no job is training,
// it returns the rate of the finished jobs, or 0 if there are none. A running command counts as training, but the rate is that
// of built-in models, and is a typical one if only commands have run.
func (s Status) ComputeThroughput() (trainingCount int, operationsPerSecond float64) {
	var rateSum, finishedWork, finishedSeconds float64
	commandCount := 0
	for i, job := range s.Jobs {
		cost := s.Plan.Jobs[i].Cost
		if s.Plan.Jobs[i].IsCommand() {
			if job.State == Running {
				commandCount++
			}
		} else if job.State == Running && job.Progress.StepsPerSecond > 0 {
			trainingCount++
			rateSum += job.Progress.StepsPerSecond * cost.Work
		} else if job.State == Done && cost.Steps > 0 {
			finishedWork += float64(cost.Steps) * cost.Work
			finishedSeconds += job.Manifests.First().Seconds
			if model, _ := s.Plan.Jobs[i].FirstStep().Params["model"].(string); catalog.LookupModel(model).IsFeatureNetwork {
				finishedSeconds += job.Manifests.Get(catalog.ScoreKind).Seconds // Its cost is that of its score step.
			}
		}
	}
	if trainingCount > 0 {
		return trainingCount + commandCount, rateSum / float64(trainingCount)
	}
	finishedRate := finishedWork / max(finishedSeconds, 1e-9)
	if commandCount > 0 && len(s.measureCommands()) > 0 {
		return commandCount, cmp.Or(finishedRate, catalog.TypicalWorkPerSecond)
	}
	return 0, finishedRate
}
