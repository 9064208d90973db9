package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	. "github.com/isosweep/isosweep/internal/testutil"
)

const (
	chaosBucket           = "isosweep"
	chaosHeartbeatTimeout = 2 * time.Second
	// chaosCheckpointDelay is the latency that the proxy adds to each checkpoint write. Workers write a checkpoint
	// after every optimizer step, so a small trial lasts for seconds while using almost no CPU time.
	chaosCheckpointDelay = 150 * time.Millisecond
)

// chaosCluster is a deployment under fault injection: Temporal, MinIO, three workers and a host that submits studies.
// Everything except the proxy hooks runs on the test's goroutine.
type chaosCluster struct {
	t                    *testing.T
	temporal, minio      *Server
	bucket               *minio.Client
	clientHost           *chaosHost
	workers              []*chaosHost
	studies              []*submittedStudy
	gcProcesses          []*process
	misconfiguredWorkers []*process
	logs                 *chaosLogs
	// hasSmallDisk is true if MinIO is on a size-limited file system that a fault can fill.
	hasSmallDisk bool
	// processes holds every started process.
	processes []*process
	// outagesBeforeStart maps each process to the number of outages that had ended when the process started.
	outagesBeforeStart map[*process]int

	writes      chan blockedWrite
	isDraining  atomic.Bool
	outageCount int
	outageEnd   time.Time
	// corruptBlobs holds the first 12 digits of the digest of each blob that a fault corrupted or deleted.
	corruptBlobs          map[string]bool
	expectedFailureCounts map[string]int
	gcDeletedCount        int
	// missedTarget is true if the last fault found no target.
	missedTarget bool
}

// chaosHost simulates a machine, with its own home directory and its own proxies to the servers.
type chaosHost struct {
	*testEnv
	name                      string
	storeProxy, temporalProxy *Proxy
	worker                    *process
	// stoppedByFault is true if a fault stopped the worker.
	stoppedByFault bool
	// activeSince is the time at which the worker started, or at which its last suspension ends.
	activeSince time.Time
}

type submittedStudy struct {
	name, content string
	client        *process
	done, removed bool
}

// blockedWrite is a step's write to the store, which the proxy blocks until release is called.
type blockedWrite struct {
	host       *chaosHost
	objectName string
	startTime  time.Time
	// afterCommit is true if the store has the object, and the proxy blocks only the response.
	afterCommit bool
	release     func()
}

func (write blockedWrite) String() string {
	prefix, _, _ := strings.Cut(write.objectName, "/")
	return fmt.Sprintf("%s writes to %s (committed: %v)", write.host.name, prefix, write.afterCommit)
}

func newChaosCluster(t *testing.T) *chaosCluster {
	cluster := &chaosCluster{
		t:                     t,
		logs:                  newChaosLogs(t),
		writes:                make(chan blockedWrite),
		outagesBeforeStart:    map[*process]int{},
		corruptBlobs:          map[string]bool{},
		expectedFailureCounts: map[string]int{},
	}
	var disk string
	const baseDiskBytes, diskBytesPerFault = 500e6, 5e6 // SimCLR's checkpoints have 20 MB each.
	disk, cluster.hasSmallDisk = TryMountSmallDisk(t, baseDiskBytes+*chaosFaultCount*diskBytesPerFault)
	cluster.temporal = StartTemporal(t, "--db-filename", filepath.Join(t.TempDir(), "temporal.db"), "--sqlite-pragma", "journal_mode=WAL")
	cluster.minio = StartMinIOIn(t, filepath.Join(disk, "minio"))
	cluster.bucket = newMinIOClient(cluster.minio)
	cluster.temporal.Log = cluster.logs.createFile(t, "temporal.log")
	cluster.minio.Log = cluster.logs.createFile(t, "minio.log")
	cluster.clientHost = &chaosHost{name: "the clients' host", storeProxy: NewProxy(t, cluster.minio.Address, nil)}
	for _, name := range []string{"worker 1", "worker 2", "worker 3"} {
		host := &chaosHost{name: name}
		host.storeProxy = NewProxy(t, cluster.minio.Address, cluster.newWriteHook(host))
		cluster.workers = append(cluster.workers, host)
	}
	for _, host := range cluster.listHosts() {
		host.temporalProxy = NewProxy(t, cluster.temporal.Address, nil)
		host.testEnv = newTeamEnv(t, &Server{Address: host.temporalProxy.Address}, &Server{Address: host.storeProxy.Address})
		host.configure("HEARTBEAT_TIMEOUT", chaosHeartbeatTimeout.String(), "DASHBOARD_ADDRESS", "off", "ALLOW_COMMANDS", "true")
	}
	return cluster
}

var stepWritePattern = regexp.MustCompile(`^PUT /` + chaosBucket + `/((?:checkpoints|blobs|manifests)/[^ ?]+)`)

// newWriteHook returns a proxy hook that offers each write of a step to blockWrite twice: before the request is
// forwarded and before the response is. If blockWrite is not waiting, the write proceeds.
func (cluster *chaosCluster) newWriteHook(worker *chaosHost) ProxyHook {
	return func(sent []byte) func() {
		match := stepWritePattern.FindSubmatch(sent)
		if match == nil || cluster.isDraining.Load() {
			return nil
		}
		write := blockedWrite{host: worker, objectName: string(match[1]), startTime: time.Now()}
		if strings.HasPrefix(write.objectName, "checkpoints") {
			time.Sleep(chaosCheckpointDelay)
		}
		cluster.offerWrite(write)
		write.afterCommit = true
		return func() { cluster.offerWrite(write) }
	}
}

// offerWrite blocks until write is released if blockWrite is waiting for a write, and otherwise returns immediately.
func (cluster *chaosCluster) offerWrite(write blockedWrite) {
	released := make(chan struct{})
	write.release = sync.OnceFunc(func() { close(released) })
	select {
	case cluster.writes <- write:
		<-released
	default:
	}
}

// blockWrite waits for an active worker to write an object under prefix while a study is unfinished, and returns that
// write still blocked, so that the fault hits work in flight. Meanwhile it restarts exited processes and submits
// studies. After 1 s it also accepts a checkpoint write, because results are published less often.
func (cluster *chaosCluster) blockWrite(prefix string, afterCommit bool) blockedWrite {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for startTime := time.Now(); time.Since(startTime) < 2*time.Minute; {
		select {
		case <-ticker.C:
			cluster.restartExitedProcesses()
			// Two studies run at a time, and a third is added if they have not produced the write within 5 s.
			unfinishedCount := len(cluster.listUnfinishedStudies())
			if unfinishedCount < 2 || unfinishedCount < 3 && time.Since(startTime) > 5*time.Second {
				index := len(cluster.studies)
				cluster.studies = append(cluster.studies, &submittedStudy{name: fmt.Sprint("s", index), content: formatChaosStudy(index)})
				cluster.restartExitedProcesses()
			}
		case write := <-cluster.writes:
			matchesPrefix := strings.HasPrefix(write.objectName, prefix) ||
				strings.HasPrefix(write.objectName, "checkpoints") && time.Since(startTime) > time.Second
			isWorkerActive := write.host.worker.isRunning() && !write.host.stoppedByFault && write.startTime.After(write.host.activeSince)
			if matchesPrefix && write.afterCommit == afterCommit && isWorkerActive && len(cluster.listUnfinishedStudies()) > 0 {
				return write
			}
			write.release()
		}
	}
	cluster.t.Fatal("no worker has written to the store for two minutes")
	return blockedWrite{}
}

func (cluster *chaosCluster) listUnfinishedStudies() []*submittedStudy {
	return slices.DeleteFunc(slices.Clone(cluster.studies), func(study *submittedStudy) bool { return study.done })
}

func (h *chaosHost) stopWorker(signal syscall.Signal) {
	h.stoppedByFault = true
	h.worker.sendSignal(signal)
	if signal == syscall.SIGKILL {
		<-h.worker.exited
	}
}

func (h *chaosHost) suspendWorker(duration time.Duration) {
	suspended := h.worker
	suspended.sendSignal(syscall.SIGSTOP)
	h.activeSince = time.Now().Add(duration)
	time.AfterFunc(duration, func() { suspended.sendSignal(syscall.SIGCONT) })
}

// drain stops delaying writes, and waits until all studies and gc processes have finished.
func (cluster *chaosCluster) drain() {
	cluster.isDraining.Store(true)
	deadline := time.Now().Add(3 * time.Minute)
	for len(cluster.listUnfinishedStudies())+len(cluster.gcProcesses) > 0 {
		time.Sleep(100 * time.Millisecond)
		cluster.restartExitedProcesses()
		if time.Now().After(deadline) {
			cluster.t.Fatalf("%d studies and %d runs of gc have not ended three minutes after the last fault",
				len(cluster.listUnfinishedStudies()), len(cluster.gcProcesses))
		}
	}
}
