package protocol

import "github.com/isosweep/isosweep/step"

// Task is the input of a step's activity.
type Task struct {
	Job step.Job `json:"Job"`
	// Index selects the step in Job.Steps.
	Index int `json:"Index"`
	// Grant is that of the job's Route.
	Grant CommandGrant `json:"Grant,omitzero"`
}

// Outcome is the output of a step's activity. The result itself is in the store.
type Outcome struct {
	Diverged bool `json:"Diverged"`
	// ExtraStepCount is the number of following steps of the job that the activity also completed.
	ExtraStepCount int `json:"Further"`
}

// Progress is the payload of a step's heartbeats.
type Progress struct {
	// Step is the number of optimizer steps taken, out of Total. Both are 0 for a step that does not train.
	Step  int `json:"Step"`
	Total int `json:"Total"`
	// Loss is a moving average over the last batches.
	Loss           float64 `json:"Loss"`
	StepsPerSecond float64 `json:"StepsPerSecond"`
	Host           string  `json:"Host"`
	Device         string  `json:"Device"`
	// WaitReason completes "waiting for …", or is "" while the step computes.
	WaitReason string     `json:"Waiting"`
	RetryState RetryState `json:"Setbacks,omitzero"`
}

// RetryState counts how the attempts at a step have ended since its last checkpoint. Each attempt reads it from the last
// heartbeat of the attempt before.
type RetryState struct {
	// CheckpointStep is the optimizer step of that checkpoint, or 0.
	CheckpointStep int `json:"At"`
	// IsComputing is set while an attempt computes. If the next attempt finds it set, the worker has crashed.
	IsComputing         bool `json:"Computing"`
	WorkerCrashCount    int  `json:"Lost"`
	OutOfMemoryCount    int  `json:"OutOfMemory"`
	StoreRejectionCount int  `json:"StoreRejections,omitempty"`
}
