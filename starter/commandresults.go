package starter

import (
	"fmt"
	"maps"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/step"
)

// scoreReader reads the scores of trials' jobs from a Status, including those of their command scores.
type scoreReader struct {
	status Status
	// scoreJobIndices maps the key of each command score's job to its index in the plan.
	scoreJobIndices map[string]int
}

func newScoreReader(status Status) scoreReader {
	reader := scoreReader{status: status, scoreJobIndices: map[string]int{}}
	for i, job := range status.Plan.Jobs {
		if GetCommandScoreName(job) != "" {
			reader.scoreJobIndices[job.Key] = i
		}
	}
	return reader
}

// GetCommandScoreName returns the entry of the study's key scores that job runs, or "" for any other job.
func GetCommandScoreName(job step.Job) string {
	name, _ := job.GetStep(catalog.CommandScoreKind).Params[catalog.CommandScoreParam].(string)
	return name
}

// readValues returns the values of the job at jobIndex, merged with those of its finished command scores, and the command
// scores that are not done. As in a search, a command score overrides the job's own value of that name.
func (r scoreReader) readValues(jobIndex int) (values map[string]float64, unfinished []UnfinishedScore) {
	values = r.status.Jobs[jobIndex].MergeValues()
	for _, key := range r.status.Plan.Jobs[jobIndex].ScoreKeys {
		scoreIndex := r.scoreJobIndices[key]
		if scoreStatus := r.status.Jobs[scoreIndex]; scoreStatus.State == Done {
			maps.Copy(values, scoreStatus.MergeValues())
		} else {
			name := GetCommandScoreName(r.status.Plan.Jobs[scoreIndex])
			unfinished = append(unfinished, UnfinishedScore{Name: name, State: scoreStatus.State, Error: scoreStatus.Failure.Cause})
		}
	}
	return values, unfinished
}

// computeOutputsDigest returns a SHA-256 of the names and the digests of all that a command wrote to its output directory.
func computeOutputsDigest(fit artifacts.Manifest) string {
	outputs := maps.Clone(fit.Outputs)
	delete(outputs, catalog.CurveBlob)
	return artifacts.Digest(fmt.Appendf(nil, "%q", outputs)) // A map prints in the order of its keys.
}
