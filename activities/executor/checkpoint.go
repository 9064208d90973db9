package executor

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"slices"

	"go.uber.org/zap"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
)

// LoadCheckpoint returns the state in the latest checkpoint of the step's trajectory that is not past targetStep, or nil.
// The manifest then continues that checkpoint's elapsed time and list of environments. Call it after reading all inputs.
func (c *StepContext) LoadCheckpoint(ctx context.Context, targetStep int) (state []byte, err error) {
	checkpoint, warnings, err := c.Store.LoadCheckpoint(ctx, c.Trajectory(), targetStep)
	canResume, err := c.adoptCheckpoint(ctx, checkpoint, targetStep, warnings, err)
	if !canResume {
		return nil, err
	}
	return checkpoint.State, nil
}

// LoadCheckpointFile is LoadCheckpoint for a state of any size, which it writes to a file at path. If there is no checkpoint to
// resume from, it returns the zero Checkpoint and leaves no file.
func (c *StepContext) LoadCheckpointFile(ctx context.Context, targetStep int, path string) (artifacts.Checkpoint, error) {
	checkpoint, warnings, err := c.Store.LoadCheckpointTo(ctx, c.Trajectory(), targetStep, path)
	canResume, err := c.adoptCheckpoint(ctx, checkpoint, targetStep, warnings, err)
	if !canResume {
		return artifacts.Checkpoint{}, cmp.Or(err, os.RemoveAll(path))
	}
	return checkpoint, nil
}

// adoptCheckpoint takes the results of loading a checkpoint. If the step can resume from it, the manifest continues its history.
func (c *StepContext) adoptCheckpoint(
	ctx context.Context, checkpoint artifacts.Checkpoint, targetStep int, warnings []string, loadErr error,
) (canResume bool, _ error) {
	for _, warning := range warnings {
		c.AddWarning("%s", warning)
	}
	if loadErr != nil || checkpoint.Target == 0 {
		return false, WrapStoreError(loadErr)
	}
	inputName := jobstate.InputName(catalog.InputKey, catalog.EmbeddingsBlob)
	if checkpoint.Inputs[inputName] != c.manifest.Inputs[inputName] {
		c.AddWarning("its input was rebuilt with other bytes, so training started again")
		return false, WrapStoreError(c.Store.DeleteCheckpoints(ctx, c.Trajectory()))
	}
	c.Log.Info("resumed", zap.Int("at", checkpoint.Step), zap.Int("of", targetStep))
	environments := checkpoint.Environments
	if current := c.getEnvironment(); checkpoint.Step < targetStep && current != environments[len(environments)-1] {
		environments = append(slices.Clone(environments), current)
	}
	if n := len(environments); n > 1 {
		c.AddWarning("it was resumed under %v after %v, so its last digits may differ from an uninterrupted run's",
			environments[n-1], environments[n-2])
	}
	if !maps.Equal(checkpoint.Inputs, c.manifest.Inputs) {
		c.AddWarning("an input was rebuilt with other bytes after step %d, which was trained on %v", checkpoint.Step, checkpoint.Inputs)
	}
	c.manifest.Seconds = checkpoint.Seconds
	c.manifest.Environments = environments
	return true, nil
}

// SaveCheckpoint stores the state after completedSteps optimizer steps of a training that ends at targetStep.
func (c *StepContext) SaveCheckpoint(ctx context.Context, state []byte, completedSteps, targetStep int) error {
	checkpoint := c.addHistory(artifacts.Checkpoint{Step: completedSteps, Target: targetStep, State: state})
	err := c.WriteToStore(ctx, func(ctx context.Context) error { return c.Store.SaveCheckpoint(ctx, c.Trajectory(), checkpoint) })
	if err == nil {
		c.ReportCheckpoint()
	}
	return err
}

// SaveCheckpointFile stores checkpoint with the first size bytes of file as its state, in bounded memory. It returns
// artifacts.ErrSourceChanged if the file was modified meanwhile.
func (c *StepContext) SaveCheckpointFile(ctx context.Context, checkpoint artifacts.Checkpoint, file io.ReaderAt, size int64) error {
	checkpoint = c.addHistory(checkpoint)
	err := c.WriteToStore(ctx, func(ctx context.Context) error {
		return c.Store.SaveCheckpointFrom(ctx, c.Trajectory(), checkpoint, file, size)
	})
	if err == nil {
		c.ReportCheckpoint()
	}
	return err
}

// addHistory returns checkpoint with the fields that adoptCheckpoint reads.
func (c *StepContext) addHistory(checkpoint artifacts.Checkpoint) artifacts.Checkpoint {
	checkpoint.Seconds = c.getElapsedSeconds()
	checkpoint.Environments = c.manifest.Environments
	checkpoint.Inputs = c.manifest.Inputs
	return checkpoint
}
