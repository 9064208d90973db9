package protocol

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/step"
)

// The classes of task queue. Route.Queue returns a queue's full name.
const (
	// ControlQueue has the workflows and the control activities.
	ControlQueue = "isosweep"
	// TrainQueue has the steps that take a training slot.
	TrainQueue = "isosweep-train"
	// ShortQueue has the other steps, so that a finished trial is scored while the rest of the grid still trains.
	ShortQueue = "isosweep-short"
)

// PresenceQueue never has a task. Every worker polls it, so that Temporal lists the workers of all stores.
const PresenceQueue = "isosweep-workers"

// GetQueueClass returns the class of task queue for the job's step of the given kind.
func GetQueueClass(job step.Job, kind string) string {
	if job.Cost.Work > 0 && kind == job.FirstStep().Kind {
		return TrainQueue
	}
	return ShortQueue
}

// The values of Route.GPU other than "", which lets any worker take a step.
const (
	PreferGPU  = "prefer"
	RequireGPU = "require"
)

// Route decides which workers may take a job's steps, and in what order. It is not part of any key.
type Route struct {
	// StoreID is the ID of the study's store. Queues and workflow IDs contain it, so a worker with another store gets
	// none of the study's tasks, and a store that was wiped inherits no workflow.
	StoreID string `json:"Store"`
	GPU     string `json:"GPU"`
	// VersionDigest is the VersionDigest of the client that submitted the study.
	VersionDigest string `json:"Algorithms"`
	// Owner is the user who submitted the study. A server with fairness enabled divides the slots equally among owners.
	Owner string `json:"Owner"`
	// Priority is Temporal's priority key, of which 1 is the highest.
	Priority int `json:"Priority"`
	// Grant is zero unless a client has read commands from the study's file.
	Grant CommandGrant `json:"Grant,omitzero"`
	// CommandQueue is set, by ForStep, only for a step that runs a command. It comes from FormatCommandQueue or FormatLocalCommandQueue.
	CommandQueue string `json:"-"`
}

// CommandGrant says which commands a study may run. A worker checks each command against it.
type CommandGrant struct {
	// CommandsDigest is the step.Commands.Digest of the study's file.
	CommandsDigest string `json:"CommandsDigest"`
	// IsLocal is set if the client runs the commands in its own process.
	IsLocal bool `json:"IsLocal,omitempty"`
	// Plan is the digest of the plan that has the job. The Study workflow sets it.
	Plan string `json:"Plan,omitempty"`
}

// FormatCommandQueue returns the Route.CommandQueue of the commands that require labels, which are sorted.
func FormatCommandQueue(labels []string) string {
	return strings.Join(append([]string{"commands"}, labels...), ",")
}

// FormatLocalCommandQueue returns the Route.CommandQueue of the commands with a digest, if their client runs them itself.
func FormatLocalCommandQueue(commandsDigest string) string {
	return fmt.Sprintf("local-%.12s", commandsDigest)
}

// GetLabels returns the labels, separated by commas, that a worker needs for the route. isLocal is set if only a client can serve it.
func (r Route) GetLabels() (labels string, isLocal bool) {
	name, labels, _ := strings.Cut(r.CommandQueue, ",")
	return labels, strings.HasPrefix(name, "local-")
}

// VersionDigest is a short digest of this release's version of every step, model and metric. Releases that agree in it
// compute the same results, and share their queues.
func VersionDigest() string {
	versions := map[string]int{catalog.ProjectionInput: 0} // A projection is a fit, so its model has the version.
	for name, kind := range catalog.StepKinds() {
		if name != catalog.FitKind {
			versions[name] = kind.Version
		}
	}
	for name, model := range catalog.Models() {
		versions["model "+name] = model.Version
	}
	for name, metric := range catalog.Metrics() {
		versions["metric "+name] = metric.Version
	}
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, versions))) // Maps print in the order of their keys.
}

// ForStep returns the route for the job's step of the given kind. A data step does not need a GPU, and a command needs a worker
// that runs commands.
func (r Route) ForStep(job step.Job, kind string) Route {
	switch isCommand := job.GetStep(kind).Command != nil; {
	case kind == catalog.DataKind:
		r.GPU = ""
	case isCommand && r.Grant.IsLocal:
		r.CommandQueue = FormatLocalCommandQueue(r.Grant.CommandsDigest)
	case isCommand:
		r.CommandQueue = FormatCommandQueue(job.Labels)
	}
	return r
}

// FairnessKey is the owner, within Temporal's limit of 64 bytes.
func (r Route) FairnessKey() string { return strings.ToValidUTF8(r.Owner[:min(len(r.Owner), 64)], "") }

// WorkflowID qualifies the ID of a study's or a job's workflow with the route's store.
func (r Route) WorkflowID(id string) string { return r.qualify(id) }

// Queue returns the task queue of a class: "isosweep@STORE", "isosweep-train@STORE.9c1e04b7",
// "isosweep-train@STORE.9c1e04b7+require-gpu" or "isosweep-train@STORE.9c1e04b7:commands,pytorch".
func (r Route) Queue(class string) string {
	queue := r.qualify(class)
	if class == ControlQueue {
		return queue
	}
	queue += "." + r.VersionDigest
	if r.CommandQueue != "" {
		queue += ":" + r.CommandQueue
	}
	if r.GPU != "" {
		queue += "+" + r.GPU + "-gpu"
	}
	return queue
}

func (r Route) qualify(name string) string {
	if r.StoreID == "" {
		return name
	}
	return name + "@" + r.StoreID
}

// ParseQueue reverses Route.Queue.
func ParseQueue(queue string) (class string, r Route) {
	queue, gpuSuffix, _ := strings.Cut(queue, "+")
	r.GPU = strings.TrimSuffix(gpuSuffix, "-gpu")
	queue, r.CommandQueue, _ = strings.Cut(queue, ":")
	queue, r.VersionDigest, _ = strings.Cut(queue, ".")
	class, r.StoreID, _ = strings.Cut(queue, "@")
	return class, r
}
