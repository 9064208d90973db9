// Package activities implements the Temporal activities. The activity of a step wraps an executor.Executor with what all
// steps need: the lookup of a stored result, heartbeats, retry limits and publishing. The control activities read and
// write the store on behalf of the Study workflow.
package activities

import (
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/activities/builtin"
	"github.com/isosweep/isosweep/activities/command"
	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/cache"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// StopTimeout is how long a stopping worker must wait for its activities.
const StopTimeout = executor.StopTimeout

// Activities holds the state that the activities of one worker share.
type Activities struct {
	builtin.Resources
	Store              *artifacts.Store
	Temporal           client.Client
	Log                *zap.Logger
	Devices            *device.Pool
	Memory             *MemoryBudget
	CheckpointInterval time.Duration
	// MaxHeartbeatInterval, if not 0, makes steps send heartbeats more often than their timeout requires.
	MaxHeartbeatInterval time.Duration
	// CrashDirectory, if not "", holds a crashFile for each running step.
	CrashDirectory string
	// Commands executes the steps that run a command. It does so for every study if AllowsCommands is set, and otherwise only for
	// the commands with LocalCommandsDigest, which this process has read from a study file itself.
	Commands            command.Executor
	AllowsCommands      bool
	LocalCommandsDigest string

	plans             cache.Cache[*step.Plan]
	failures          cache.Cache[map[string]artifacts.Failure]
	workerLists       cache.Cache[temporalclient.WorkerList]
	trainingStepCount atomic.Int64
}

// Registry is the part of a Temporal worker with which activities are registered.
type Registry interface {
	RegisterActivityWithOptions(activity any, options activity.RegisterOptions)
}

// Register registers the control activities, and an activity for each kind of step.
func (a *Activities) Register(registry Registry) {
	executors := a.NewExecutors()
	executors[catalog.CommandScoreKind] = nil // ensureResult chooses Commands for a step with a command, whatever its kind is.
	a.registerSteps(registry, executors)
	for name, function := range map[string]any{
		protocol.PendingActivity: wrapControlActivity(a.listPendingJobs),
		protocol.AdvanceActivity: wrapControlActivity(a.advanceSearch),
		protocol.AwaitActivity:   wrapControlActivity(a.awaitWorkflow),
		protocol.JoinActivity:    wrapControlActivity(a.joinJob),
		protocol.FailureActivity: wrapControlActivity(a.recordFailure),
	} {
		registry.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name})
	}
}

// GetTrainingStepCount returns the number of optimizer steps that all activities have taken.
func (a *Activities) GetTrainingStepCount() int64 { return a.trainingStepCount.Load() }
