package temporalclient

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/workflows/protocol"
)

func TestParseIdentity_InvertsIdentity(t *testing.T) {
	expected := WorkerInfo{
		Host: "node-3.lab", PID: 41, GPU: true, Devices: "cuda:0,cuda:1", Slots: 8, VersionDigest: "9c1e04b7", Build: "v1.2",
		StoreID: "f00d", StoreError: `put "a b": Access Denied`, RegistrationTime: 7,
	}
	for _, identity := range []string{expected.Identity(), expected.Identity() + " later=field"} {
		actual, err := ParseIdentity(identity)
		assert.NoError(t, err, identity)
		assert.Equal(t, expected, actual, identity)
	}
	_, err := ParseIdentity("41@node-3@")
	assert.Error(t, err, "another program's identity")
}

func TestGetWaitReason_NamesMissingWorkerOrSlot(t *testing.T) {
	const anyDevice = ""
	now := time.Now()
	// The client has the version digest "new" and the store ID "".
	cpu := WorkerInfo{VersionDigest: "new", LastPollTime: now}
	gpu := WorkerInfo{VersionDigest: "new", GPU: true, LastPollTime: now}
	outdated := WorkerInfo{VersionDigest: "old", GPU: true, LastPollTime: now}
	stale := WorkerInfo{VersionDigest: "new", GPU: true, LastPollTime: now.Add(-2 * staleTimeout)}
	otherStore := WorkerInfo{Host: "node", PID: 7, VersionDigest: "new", StoreID: "other", LastPollTime: now}
	rejected := WorkerInfo{Host: "node", PID: 8, VersionDigest: "new", GPU: true, StoreError: "Access Denied", LastPollTime: now}
	for _, c := range []struct {
		workers                   WorkerList
		gpuPolicy, expectedSuffix string
	}{
		{nil, anyDevice, `a worker on queue "isosweep-train.new"`},
		{WorkerList{stale}, protocol.RequireGPU, `a worker on queue "isosweep-train.new+require-gpu"`},
		{WorkerList{outdated}, anyDevice, "such as old, so start one of the client's release"},
		{WorkerList{cpu, stale, outdated}, protocol.RequireGPU, "with gpu: prefer"},
		{WorkerList{cpu, stale, outdated}, protocol.PreferGPU, "a free slot"},
		{WorkerList{cpu, gpu}, protocol.PreferGPU, "a free slot on a GPU"},
		{WorkerList{gpu}, anyDevice, "a free slot"},
		{WorkerList{otherStore}, anyDevice, "such as 7@node, so give workers and clients the same store settings"},
		{WorkerList{rejected, otherStore}, anyDevice, "the store rejects every worker, such as 8@node: Access Denied"},
		{WorkerList{rejected, cpu}, protocol.PreferGPU, "a free slot"},
	} {
		route := protocol.Route{VersionDigest: "new", GPU: c.gpuPolicy}
		actual := c.workers.GetWaitReason(route.Queue(protocol.TrainQueue))
		assert.True(t, strings.HasSuffix(actual, c.expectedSuffix), "%+v: actual %q", c, actual)
	}
}
