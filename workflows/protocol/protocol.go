// Package protocol defines what workflows, activities and clients exchange through Temporal: activity names, payloads, task
// queues and error types. The JSON names of the payloads are in recorded histories, so they must not change.
package protocol

// The names of the control activities, which run on ControlQueue. A step's activity has the name of its kind.
const (
	// PendingActivity takes a PageRequest, and returns a Page.
	PendingActivity = "pending"
	// AwaitActivity takes a workflow ID, and returns when the current run of that workflow has ended.
	AwaitActivity = "await"
	// JoinActivity takes a JoinRequest. It waits for the job's workflow, and then returns the step.Job if that has no result
	// yet, and otherwise the zero Job.
	JoinActivity = "join"
	// FailureActivity takes a FailureReport, and records it in the store.
	FailureActivity = "failure"
	// AdvanceActivity takes a Submission, and returns the digest of the plan of its next round, or "".
	AdvanceActivity = "advance"
)

// MoveSignal carries a new Route for a job's workflow.
const MoveSignal = "move"

// The types of the errors that Temporal does not retry.
const (
	// BadInputError means that the study or its data has to change.
	BadInputError = "BadInput"
	// MissingInputError means that an earlier step's result is missing or corrupt, and has to be rebuilt first.
	MissingInputError = "LostInput"
	// FailedError is any other error that a retry would repeat.
	FailedError = "Failed"
)

// The types of the errors that Temporal retries.
const (
	// InterruptedError means that the worker is stopping, or that the step was cancelled.
	InterruptedError = "Interrupted"
	// TransientError means that a service or a resource is unavailable. Its message starts with the name of that.
	TransientError = "Outage"
	// StoreRejectedError means that the store returned a permanent error. It is retried a few times, since another worker may
	// have other credentials.
	StoreRejectedError = "StoreRejected"
	// DeclinedError means that a worker returned the step to its queue without starting it.
	DeclinedError = "Declined"
)
