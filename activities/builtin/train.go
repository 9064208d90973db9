package builtin

import (
	"cmp"
	"context"
	"time"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/training"
	"github.com/isosweep/isosweep/step"
)

// lossWindow is the number of batches over which the reported loss is averaged.
const lossWindow = 20

// Train minimizes the loss of problem under the schedule in the step's parameters, and returns the final weights, or those with
// the lowest loss on problem.Validation. It resumes from the trajectory's latest checkpoint. It outputs the loss curves, also if
// training diverges.
func (s *stepRun) Train(ctx context.Context, problem training.Problem) ([]device.Array, error) {
	var params struct {
		Epochs, Batch, Pause int
		LR                   float64
		WeightDecay          float64 `json:"weight_decay"`
		Schedule, Precision  string
	}
	if err := s.DecodeParams(&params); err != nil {
		return nil, err
	}
	// Without a schedule parameter, as for a classifier, the learning rate follows a cosine.
	schedule := training.Schedule{
		Epochs: params.Epochs, Batch: params.Batch, LearningRate: params.LR, Seed: s.Seed, MixedPrecision: params.Precision == "bfloat16",
		Cosine: params.Schedule != catalog.ConstantSchedule, Warmup: params.Schedule == catalog.WarmCosineSchedule,
		WeightDecay: params.WeightDecay,
	}
	targetStep := schedule.Steps(problem.Rows)
	if params.Pause > 0 {
		targetStep = min(targetStep, params.Pause)
	}
	snapshot, err := s.LoadCheckpoint(ctx, targetStep)
	if err != nil {
		return nil, err
	}
	trainer, err := training.New(s.Device, problem, schedule, snapshot)
	if err != nil {
		return nil, err
	}
	defer trainer.Close()
	selection := training.Selection{}
	err = s.runTrainer(ctx, trainer, targetStep)
	if err == nil {
		selection, err = trainer.SelectWeights()
	} else {
		selection.Curve = trainer.ValidationCurve()
	}
	curves := map[string]matrix.Dense{training.CurveTensor: trainer.Curve()}
	if problem.Validation != nil {
		curves[training.ValidationCurveTensor] = selection.Curve
		if bestIndex := training.FindBestEvaluation(selection.Curve); bestIndex >= 0 {
			s.SetScore(step.FitPrefix, "best_step", float64(selection.Curve.Row(bestIndex)[training.ValidationStepColumn]))
		}
	}
	file, marshalErr := tensorfile.MarshalMatrices(curves)
	s.SetOutput(catalog.CurveBlob, file)
	return selection.Weights, cmp.Or(err, marshalErr)
}

// runTrainer takes optimizer steps up to targetStep. It saves a checkpoint once in each CheckpointInterval, when ctx is done,
// and at the end.
func (s *stepRun) runTrainer(ctx context.Context, trainer *training.Trainer, targetStep int) error {
	resumedStep, _ := trainer.GetProgress()
	var computeTime time.Duration
	defer func() {
		completedSteps, _ := trainer.GetProgress()
		s.SetValue(step.OptimizerStepsValue, float64(completedSteps))
		s.SetValue(step.AttemptOptimizerStepsValue, float64(completedSteps-resumedStep))
		s.SetValue(step.StepSecondsValue, computeTime.Seconds())
	}()
	interval := s.CheckpointInterval
	lastSnapshotTime := time.Now()
	expectedWriteTime := interval / 20
	meanLoss := 0.0
	for completedSteps := resumedStep + 1; completedSteps <= targetStep; completedSteps++ {
		stepStart := time.Now()
		loss, err := trainer.Step()
		if err != nil {
			return err
		}
		stepTime := time.Since(stepStart)
		computeTime += stepTime
		takenSteps := completedSteps - resumedStep
		meanLoss += (min(loss, 1e300) - meanLoss) / float64(min(takenSteps, lossWindow)) // JSON has no infinity.
		s.ReportProgress(completedSteps, targetStep, meanLoss, float64(takenSteps)/computeTime.Seconds())

		interruption := ctx.Err()
		// A checkpoint starts early enough to be stored within one interval of the previous snapshot.
		isDue := time.Since(lastSnapshotTime)+stepTime+expectedWriteTime >= interval
		if isDue || interruption != nil || completedSteps == targetStep {
			lastSnapshotTime = time.Now()
			snapshot, err := trainer.Snapshot()
			if err != nil {
				return err
			}
			if err := s.SaveCheckpoint(ctx, snapshot, completedSteps, targetStep); err != nil {
				return err
			}
			expectedWriteTime = min(max(2*time.Since(lastSnapshotTime), interval/20), interval/2)
		}
		if interruption != nil && completedSteps < targetStep {
			return interruption
		}
	}
	return nil
}
