package temporalclient

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/workflows/protocol"
)

const (
	identityFormat = "%d@%s gpu=%t devices=%s slots=%d algorithms=%s build=%s store=%s registered=%d commands=%t labels=%q local=%q error=%q"
	// staleTimeout is slightly longer than a worker's long poll. Temporal lists a worker for minutes after its last poll.
	staleTimeout = 75 * time.Second
	// maxErrorLength, in runes, keeps an identity within Temporal's limit of 1,000 bytes.
	maxErrorLength = 160
)

// StoreCheckInterval is how often a worker reads its store's ID. It bounds the age of WorkerInfo.StoreID and StoreError.
const StoreCheckInterval = 3 * time.Second

// WorkerInfo describes one worker. The worker publishes it by encoding it in its Temporal identity.
type WorkerInfo struct {
	Host string `json:"host"`
	// PID is the worker's process ID on Host.
	PID int  `json:"process"`
	GPU bool `json:"gpu"`
	// Devices is a comma-separated list of device names.
	Devices string `json:"devices"`
	// Slots is the number of trials that the worker trains at a time.
	Slots int `json:"slots"`
	// VersionDigest is the protocol.VersionDigest of the worker's release.
	VersionDigest string `json:"algorithms"`
	Build         string `json:"build"`
	// StoreID is the ID of the worker's store.
	StoreID string `json:"store"`
	// AllowsCommands is set if the worker runs the commands of any study, and Labels holds its sorted labels, separated by commas.
	AllowsCommands bool   `json:"allows_commands,omitempty"`
	Labels         string `json:"labels,omitempty"`
	// LocalCommandsDigest identifies the commands that the worker's process has read from a study file, if any.
	LocalCommandsDigest string `json:"-"`
	// StoreError is the error with which the store rejects the worker, which then takes no work.
	StoreError string `json:"store_error,omitempty"`
	// RegistrationTime is when the worker created this identity, in Unix nanoseconds. The worker creates a new
	// identity when StoreID or StoreError changes.
	RegistrationTime int64 `json:"-"`
	// LastPollTime is when the worker last polled. ListWorkers sets it; it is not part of the identity.
	LastPollTime time.Time `json:"polled"`
}

// Identity returns the Temporal identity under which the worker polls.
func (w WorkerInfo) Identity() string {
	// ParseIdentity reads each %s field up to the next space, so a field must be one non-empty word.
	toWord := func(text string) string { return cmp.Or(strings.Join(strings.Fields(text), "-"), "unknown") }
	return fmt.Sprintf(identityFormat, w.PID, toWord(w.Host), w.GPU, w.Devices, w.Slots, w.VersionDigest, toWord(w.Build), toWord(w.StoreID),
		w.RegistrationTime, w.AllowsCommands, w.Labels, w.LocalCommandsDigest, fmt.Sprintf("%.*s", maxErrorLength, w.StoreError))
}

// ParseIdentity is the inverse of WorkerInfo.Identity. It returns an error for another program's identity.
func ParseIdentity(identity string) (w WorkerInfo, err error) {
	_, err = fmt.Sscanf(identity, identityFormat, &w.PID, &w.Host, &w.GPU, &w.Devices, &w.Slots, &w.VersionDigest, &w.Build, &w.StoreID,
		&w.RegistrationTime, &w.AllowsCommands, &w.Labels, &w.LocalCommandsDigest, &w.StoreError)
	return w, err
}

// Name returns PID@HOST.
func (w WorkerInfo) Name() string { return fmt.Sprintf("%d@%s", w.PID, w.Host) }

// IsStale reports whether the worker has not polled for staleTimeout.
func (w WorkerInfo) IsStale() bool { return time.Since(w.LastPollTime) > staleTimeout }

// ListRoutes returns the routes whose queues the worker can serve. A worker without a GPU serves protocol.PreferGPU only while
// no worker with a GPU is active.
func (w WorkerInfo) ListRoutes() (routes []protocol.Route) {
	gpuPolicies := []string{"", protocol.PreferGPU}
	if w.GPU {
		gpuPolicies = append(gpuPolicies, protocol.RequireGPU)
	}
	for _, commandQueue := range append([]string{""}, w.listCommandQueues()...) {
		for _, gpuPolicy := range gpuPolicies {
			routes = append(routes, protocol.Route{StoreID: w.StoreID, VersionDigest: w.VersionDigest, GPU: gpuPolicy, CommandQueue: commandQueue})
		}
	}
	return routes
}

// listCommandQueues returns each protocol.Route.CommandQueue that the worker serves. A worker that allows commands serves one
// for each subset of its labels.
func (w WorkerInfo) listCommandQueues() (queues []string) {
	if w.LocalCommandsDigest != "" {
		queues = append(queues, protocol.FormatLocalCommandQueue(w.LocalCommandsDigest))
	}
	if !w.AllowsCommands {
		return queues
	}
	subsets := [][]string{nil}
	labels := strings.FieldsFunc(w.Labels, func(r rune) bool { return r == ',' })
	for _, label := range labels[:min(len(labels), catalog.MaxLabels)] {
		for _, subset := range subsets {
			subsets = append(subsets, append(slices.Clip(subset), label))
		}
	}
	for _, subset := range subsets {
		queues = append(queues, protocol.FormatCommandQueue(subset))
	}
	return queues
}
