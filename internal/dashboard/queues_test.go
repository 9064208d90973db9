package dashboard

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/workflows/protocol"
)

func TestSetWorkerStatus_SetsWaitReason(t *testing.T) {
	activeWorkers := temporalclient.WorkerList{{LastPollTime: time.Now()}}
	staleWorkers := temporalclient.WorkerList{{LastPollTime: time.Time{}}}
	for name, c := range map[string]struct {
		workers        temporalclient.WorkerList
		backlog        int64
		expectedReason string
	}{
		"no worker":      {expectedReason: "a worker"},
		"a stale worker": {workers: staleWorkers, backlog: 3, expectedReason: "a worker"},
		"a busy worker":  {workers: activeWorkers, backlog: 3, expectedReason: "a free slot"},
		"no backlog":     {workers: activeWorkers, expectedReason: ""},
	} {
		row := queueRow{Name: protocol.ControlQueue, Backlog: c.backlog}
		row.setWorkerStatus(c.workers)
		reason, _, _ := strings.Cut(row.WaitReason, ":") // Advice follows the colon.
		assert.Equal(t, c.expectedReason, reason, name)
	}
}

func TestListCommandQueues_ListsEachQueueOfTheStoreOnce(t *testing.T) {
	labelled := temporalclient.WorkerInfo{StoreID: "s", VersionDigest: "v", AllowsCommands: true, Labels: "big,torch"}
	workers := temporalclient.WorkerList{labelled, labelled, {StoreID: "s"}, {StoreID: "other", AllowsCommands: true}}
	var purposes []string
	for _, row := range slices.DeleteFunc(listCommandQueues(workers, "s"), isIdleCommandVariant) {
		purposes = append(purposes, row.Purpose)
	}
	assert.Equal(t, []string{"commands", "commands that require big", "commands that require torch"}, purposes)
}
