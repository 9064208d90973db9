package executor

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/build"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/internal/wait"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/step"
)

// StopTimeout is how long an interrupted step may take to write its checkpoint.
const StopTimeout = 20 * time.Second

// StepContext is one attempt at a step. It provides the step's inputs by name, and collects its result.
type StepContext struct {
	step.Step
	Reporter
	// Job is the job that contains the step.
	Job step.Job
	// Device is set while Execute runs. DeviceName is its name in the worker's settings, such as "cuda:1".
	Device     *device.Device
	DeviceName string
	Store      *artifacts.Store
	Log        *zap.Logger
	// CheckpointInterval is the most work that a crash should lose.
	CheckpointInterval time.Duration

	// earlierSteps holds the manifests of the job's finished steps.
	earlierSteps jobstate.Manifests
	// manifest and outputs are what Publish stores.
	manifest             artifacts.Manifest
	outputs              map[string]io.ReadSeeker
	startTime            time.Time
	cleanups, closeHooks []func()
}

// NewStepContext returns the context of s, the first step without a result in a job with the given state. The caller sets
// Job, Reporter and CheckpointInterval, and calls Close.
func NewStepContext(s step.Step, jobState jobstate.Result, store *artifacts.Store, log *zap.Logger) *StepContext {
	c := &StepContext{Step: s, Store: store, Log: log, earlierSteps: jobState.Manifests, outputs: map[string]io.ReadSeeker{}}
	c.manifest = artifacts.Manifest{
		Key: s.Key(), Generation: jobState.Generation + 1, Step: s.JSON(),
		Inputs: map[string]string{}, Values: map[string]float64{},
	}
	if jobState.Generation > 0 {
		c.AddWarning("its %s step was done again: %v", s.Kind, jobState.MissingErr)
	}
	return c
}

// Execute runs executor on the device d. It converts a panic to an error, since Temporal would retry a panic without limit.
func (c *StepContext) Execute(ctx context.Context, executor Executor, d *device.Device) (err error) {
	defer func() {
		for _, cleanup := range c.cleanups {
			cleanup()
		}
		if recovered := recover(); recovered != nil {
			c.Log.Debug("panic", zap.Stack("stack"))
			err = fmt.Errorf("internal error in the %s step: %v", c.Kind, recovered)
		}
	}()
	c.Log.Info("started")
	c.Device = d
	c.manifest.Environments = []artifacts.Environment{c.getEnvironment()}
	c.RestartTimer()
	return executor.Run(ctx, c)
}

func (c *StepContext) getEnvironment() artifacts.Environment {
	return artifacts.Environment{Build: build.GetVersion(), Backend: c.Device.Kind, GPU: c.Device.Model, CPU: build.GetCPUClass(),
		Threads: c.Device.Threads}
}

// AddCleanup registers a function to call when the executor has returned.
func (c *StepContext) AddCleanup(cleanup func()) { c.cleanups = append(c.cleanups, cleanup) }

// RestartTimer excludes the time so far from the duration that the manifest records.
func (c *StepContext) RestartTimer() { c.startTime = time.Now() }

// getElapsedSeconds includes the time of the attempts whose checkpoint this one resumed from.
func (c *StepContext) getElapsedSeconds() float64 {
	return c.manifest.Seconds + time.Since(c.startTime).Seconds()
}

// SetOutput sets the contents of the output blob called name, which the step's entry in catalog.StepKinds must list.
func (c *StepContext) SetOutput(name string, data []byte) { c.outputs[name] = bytes.NewReader(data) }

// SetOutputFile is SetOutput for contents in a file, which Publish streams.
func (c *StepContext) SetOutputFile(name, path string) error {
	file, err := os.Open(path)
	if err == nil {
		c.outputs[name] = file
		c.AddCloseHook(func() { _ = file.Close() })
	}
	return err
}

// AddCloseHook registers a function that Close calls, after the result has been published.
func (c *StepContext) AddCloseHook(hook func()) { c.closeHooks = append(c.closeHooks, hook) }

// Close calls the functions of AddCloseHook, the last one first.
func (c *StepContext) Close() {
	for _, hook := range slices.Backward(c.closeHooks) {
		hook()
	}
}

// HasValue reports whether a number called name has been recorded.
func (c *StepContext) HasValue(name string) bool {
	_, exists := c.manifest.Values[name]
	return exists
}

// SetValue records a named number in the manifest.
func (c *StepContext) SetValue(name string, value float64) { c.manifest.Values[name] = value }

// SetScore records the score called name for a split. It skips a value that is not finite, such as the distortion of a
// constant decoder.
func (c *StepContext) SetScore(split, name string, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		c.SetValue(split+"."+name, value)
	}
}

// AddWarning records and logs an unexpected event in the step's execution, such as a resume on other hardware.
func (c *StepContext) AddWarning(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	c.manifest.Warnings = append(c.manifest.Warnings, text)
	c.Log.Info(text)
}

// AddResultWarnings records facts that qualify the step's result, and that are printed wherever it is shown.
func (c *StepContext) AddResultWarnings(warnings ...string) {
	c.manifest.ResultWarnings = append(c.manifest.ResultWarnings, warnings...)
}

// Publish stores the outputs, and then the manifest.
func (c *StepContext) Publish(ctx context.Context, diverged bool) error {
	for name := range c.outputs {
		if c.Command == nil && !slices.Contains(catalog.StepKinds()[c.Kind].Outputs, name) {
			return fmt.Errorf("internal error in the %s step: it has no output %q", c.Kind, name)
		}
	}
	c.manifest.Diverged = diverged
	c.manifest.Host, _ = os.Hostname()
	c.manifest.Finished = time.Now().UTC()
	c.manifest.Seconds = c.getElapsedSeconds()
	if err := c.WriteToStore(ctx, func(ctx context.Context) error { return c.Store.PublishFrom(ctx, c.manifest, c.outputs) }); err != nil {
		return err
	}
	c.Log.Info("finished", zap.Float64("seconds", c.manifest.Seconds), zap.Bool("diverged", diverged))
	return nil
}

// WriteToStore calls write, and repeats it after a transient error, so that finished work is not lost. Once ctx is done it
// makes one more attempt, which may take up to StopTimeout.
func (c *StepContext) WriteToStore(ctx context.Context, write func(context.Context) error) error {
	writeCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stopWatching := context.AfterFunc(ctx, func() { time.AfterFunc(StopTimeout, cancel) })
	defer stopWatching()
	defer c.ReportWait("")
	for range wait.Backoff(ctx, 100*time.Millisecond, 5*time.Second) {
		err := WrapStoreError(write(writeCtx))
		if !IsTransient(err) || ctx.Err() != nil {
			return err
		}
		c.ReportWait(err.Error())
		c.Log.Info("waiting", zap.Error(err))
	}
	return WrapStoreError(write(writeCtx))
}
