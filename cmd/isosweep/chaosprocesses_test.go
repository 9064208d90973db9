package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	. "github.com/isosweep/isosweep/internal/testutil"
)

// restartExitedProcesses restarts the workers and study clients that have exited, and collects the finished gc
// processes. It fails the test if no fault explains a failure.
func (cluster *chaosCluster) restartExitedProcesses() {
	for _, h := range cluster.workers {
		p := h.worker
		if p != nil && p.isRunning() {
			continue
		}
		if p != nil && !h.stoppedByFault {
			if strings.Contains(p.stderr.String(), "worker ready") {
				cluster.t.Fatalf("%s exited without a fault:\n%s", h.name, &p.stderr)
			}
			cluster.requireExpectedFailure(p)
		}
		h.worker = cluster.trackProcess(h.startCommand("worker", checkpointEveryStep))
		h.stoppedByFault = false
		h.activeSince = time.Now()
	}
	for _, study := range cluster.listUnfinishedStudies() {
		if p := study.client; p != nil {
			if p.isRunning() {
				continue
			}
			if p.cmd.ProcessState.Success() {
				study.done = true
				continue
			}
			cluster.requireExpectedFailure(p)
		}
		study.client = cluster.trackProcess(cluster.clientHost.startStudy(study.name, study.content))
	}
	cluster.gcProcesses = slices.DeleteFunc(cluster.gcProcesses, func(p *process) bool {
		if p.isRunning() {
			return false
		}
		var gcOutput struct{ Objects []json.RawMessage }
		if p.cmd.ProcessState.Success() {
			require.NoError(cluster.t, json.Unmarshal([]byte(p.stdout.String()), &gcOutput))
			cluster.gcDeletedCount += len(gcOutput.Objects)
		} else {
			cluster.requireExpectedFailure(p)
		}
		return true
	})
}

// trackProcess records p for the log checks and for requireExpectedFailure.
func (cluster *chaosCluster) trackProcess(p *process) *process {
	cluster.logs.add(p)
	cluster.processes = append(cluster.processes, p)
	cluster.outagesBeforeStart[p] = cluster.outageCount
	if time.Now().Before(cluster.outageEnd) {
		cluster.outagesBeforeStart[p]--
	}
	return p
}

var outageErrorPattern = regexp.MustCompile(`^isosweep: .*(?i:cannot reach|connection|broken pipe|EOF|not initialized|` +
	`deadline exceeded|Access Denied|free drive threshold|request rate)`)

// requireExpectedFailure fails the test unless p exited because of a missing or corrupt blob, or because of an outage
// while it was not waiting for a study. A command that is waiting for a study must survive any outage.
func (cluster *chaosCluster) requireExpectedFailure(p *process) {
	log := p.stderr.String()
	isWaitingForStudy := strings.Contains(log, "trials done") && p.stdout.String() == ""
	lines := strings.Split(strings.TrimSpace(log), "\n")
	lastLine := lines[len(lines)-1]
	cluster.t.Logf("%v ended: %s", p.cmd.Args[1:], lastLine)
	commandName := p.cmd.Args[1]
	overlapsOutage := cluster.outageCount > cluster.outagesBeforeStart[p]
	switch {
	case missingBlobPattern.MatchString(lastLine + p.stdout.String()): // assertLogsConsistent checks that a fault modified this blob.
		cluster.expectedFailureCounts[commandName+", missing or corrupt blob"]++
		for _, study := range cluster.studies { // gc names a study whose plan is unreadable. A rerun restores the plan.
			if study.done && strings.Contains(lastLine, "study "+study.name+" ") {
				study.done = false
				study.removed = false
				study.client = nil
			}
		}
	case overlapsOutage && !isWaitingForStudy && outageErrorPattern.MatchString(lastLine):
		cluster.expectedFailureCounts[commandName+", outage"]++
	default:
		cluster.t.Fatalf("%v ended with %v, which no fault explains:\n%s%s", p.cmd.Args[1:], p.cmd.ProcessState, &p.stdout, log)
	}
}

// putUnreferencedBlob gives gc something to delete, without which it acquires no lease.
func (cluster *chaosCluster) putUnreferencedBlob() {
	data := fmt.Append(nil, "unreferenced ", len(cluster.processes))
	digest := artifacts.Digest(data)
	cluster.putObject("blobs/"+digest[:2]+"/"+digest, data)
}

func (cluster *chaosCluster) startGC() {
	cluster.putUnreferencedBlob()
	cluster.gcProcesses = append(cluster.gcProcesses, cluster.trackProcess(cluster.clientHost.startCommand("artifacts", "gc", "--json")))
}

// killGCHoldingLease starts gc and kills it as soon as its lease is stored. It returns false if gc exits without a
// lease, as it does while a plan is corrupt.
func (cluster *chaosCluster) killGCHoldingLease() bool {
	leased, killed := make(chan struct{}), make(chan struct{})
	defer close(killed)
	proxy := NewProxy(cluster.t, cluster.minio.Address, func(sent []byte) func() {
		writesLease := bytes.HasPrefix(sent, []byte("PUT /"+chaosBucket+"/gc/leases/"))
		endsLease := bytes.Contains(sent, []byte(".ended "))
		if !writesLease || endsLease {
			return nil
		}
		return func() {
			select {
			case leased <- struct{}{}:
				<-killed
			case <-killed:
			}
		}
	})
	cluster.putUnreferencedBlob()
	p := cluster.trackProcess(cluster.clientHost.startCommand("artifacts", "gc", "--store-endpoint", "http://"+proxy.Address))
	select {
	case <-leased:
		p.kill()
		return true
	case <-p.exited:
		if !p.cmd.ProcessState.Success() {
			cluster.requireExpectedFailure(p)
		}
		return false
	}
}

// removeFinishedStudy removes one finished study from the store, if there is any. Running studies may share its
// results.
func (cluster *chaosCluster) removeFinishedStudy(choice int) {
	finished := slices.DeleteFunc(slices.Clone(cluster.studies), func(study *submittedStudy) bool { return !study.done || study.removed })
	if len(finished) == 0 {
		return
	}
	study := selectElement(finished, choice)
	study.removed = true
	p := cluster.trackProcess(cluster.clientHost.startCommand("artifacts", "rm", study.name))
	<-p.exited
	if !p.cmd.ProcessState.Success() {
		cluster.requireExpectedFailure(p)
	}
}
