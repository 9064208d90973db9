package figure

import (
	"fmt"
	"sync"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/training"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

const maxCurvePoints = 200

// lossCurve is a training loss at some optimizer steps, with one series for each term of the loss.
type lossCurve struct {
	steps Floats
	terms []Floats
	// validation holds the same terms on the validation rows, and best those of the weights that early stopping keeps. They
	// are nil without early stopping.
	validation, best *lossCurve
}

// CurveCache keeps the last loss curve that was read for each job, at up to 6 kB each. The zero value is ready to use,
// and is safe for concurrent use.
type CurveCache struct{ byJob sync.Map }

type cachedCurve struct {
	// version is the digest of a finished job's curve blob, or else the optimizer step of the latest checkpoint.
	version string
	lossCurve
}

// readCurve returns a job's loss curve so far, which is empty before its first checkpoint.
func (b *builder) readCurve(job step.Job, status starter.JobStatus) (lossCurve, error) {
	if len(status.Manifests) > 0 {
		digest := status.Manifests.First().Outputs[catalog.CurveBlob]
		if digest == "" {
			return lossCurve{}, nil
		}
		parse := parseTrainingCurves
		if job.IsCommand() {
			parse = parseCommandCurve
		}
		return b.options.CurveCache.get(job.Key, digest, func() (lossCurve, error) { return readBlob(b, digest, parse) })
	}
	if job.IsCommand() { // Its checkpoint can be gigabytes.
		return lossCurve{}, nil
	}
	trajectory := job.FirstStep().Trajectory()
	savedStep, err := b.store.GetCheckpointStep(b.ctx, trajectory, job.Cost.Steps)
	if err != nil || savedStep == 0 {
		return lossCurve{}, b.recordError(err)
	}
	return b.options.CurveCache.get(job.Key, fmt.Sprint(savedStep), func() (lossCurve, error) {
		checkpoint, err := b.store.PeekCheckpoint(b.ctx, trajectory, job.Cost.Steps)
		if err != nil || checkpoint.State == nil {
			return lossCurve{}, b.recordError(err)
		}
		return parseTrainingCurves(checkpoint.State)
	})
}

// get returns the job's cached curve if it has this version. Otherwise it caches the result of load.
func (c *CurveCache) get(jobKey, version string, load func() (lossCurve, error)) (lossCurve, error) {
	if cached, ok := c.byJob.Load(jobKey); ok && cached.(cachedCurve).version == version {
		return cached.(cachedCurve).lossCurve, nil
	}
	curve, err := load()
	if err != nil || len(curve.steps) == 0 {
		return lossCurve{}, err
	}
	c.byJob.Store(jobKey, cachedCurve{version, curve})
	return curve, nil
}

// parseTrainingCurves reads a curve blob or a checkpoint of a built-in model.
func parseTrainingCurves(file []byte) (lossCurve, error) {
	losses, validation, err := training.ReadCurves(file)
	if err != nil {
		return lossCurve{}, err
	}
	curve := downsampleLosses(losses)
	if len(validation.Data) == 0 {
		return curve, nil
	}
	curve.validation = downsampleValidation(validation)
	if i := training.FindBestEvaluation(validation); i >= 0 {
		curve.best = downsampleValidation(validation.Slice(i, i+1))
	}
	return curve, nil
}

// downsampleValidation is downsampleLosses for a training.Selection.Curve.
func downsampleValidation(evaluations matrix.Dense) *lossCurve {
	means := downsampleLosses(evaluations).terms
	return &lossCurve{steps: means[training.ValidationStepColumn], terms: means[training.ValidationTermsColumn:]}
}

// downsampleLosses averages consecutive rows of losses [steps, terms] into at most maxCurvePoints points, each at the middle
// of its steps. A non-finite mean becomes NaN, which leaves a gap in the line.
func downsampleLosses(losses matrix.Dense) lossCurve {
	c := lossCurve{terms: make([]Floats, losses.Cols)}
	pointCount := min(losses.Len(), maxCurvePoints)
	for i := range pointCount {
		from, to := i*losses.Len()/pointCount, (i+1)*losses.Len()/pointCount
		c.steps = append(c.steps, float32(from+1+to)/2)
		for j, mean := range matrix.Mean(losses.Slice(from, to)) {
			if !isFinite(float64(mean)) {
				mean = nan()
			}
			c.terms[j] = append(c.terms[j], mean)
		}
	}
	return c
}

// parseCommandCurve reads a command's progress [n, 2], whose columns are the step and the loss.
func parseCommandCurve(file []byte) (lossCurve, error) {
	progress, err := tensorfile.ReadMatrix(file, catalog.CommandCurveMatrix)
	if err != nil {
		return lossCurve{}, err
	}
	means := downsampleLosses(progress).terms
	return lossCurve{steps: means[0], terms: means[1:]}, nil
}
