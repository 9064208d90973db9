package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// fillDisk fills MinIO's file system for the fault's duration. If no size-limited file system could be mounted, the
// proxies return MinIO's disk-full error instead.
func (cluster *chaosCluster) fillDisk(f fault, write blockedWrite) {
	if !cluster.hasSmallDisk {
		full := Rejection{Prefix: "PUT ", Status: http.StatusInsufficientStorage, Code: "XMinioStorageFull",
			Message: "Storage backend has reached its minimum free drive threshold."}
		cluster.rejectRequests(f.duration, full, cluster.listHosts()...)
		return
	}
	disk := filepath.Dir(cluster.minio.Directory)
	FillDisk(cluster.t, disk)
	write.release()
	time.Sleep(f.duration)
	require.NoError(cluster.t, os.Remove(disk+"/filler"))
	cluster.recordOutage(2 * time.Second) // MinIO caches the free space.
}

// denyAccess makes the store answer 403 to all requests of some hosts, or only to their writes.
func (cluster *chaosCluster) denyAccess(f fault, hosts ...*chaosHost) {
	denied := writeDenied
	const writesOnly, allRequests = "PUT ", ""
	denied.Prefix = selectElement([]string{writesOnly, allRequests}, f.choice)
	cluster.rejectRequests(f.duration, denied, hosts...)
}

func (cluster *chaosCluster) throttleStore(f fault, _ blockedWrite) {
	status := selectElement([]int{http.StatusTooManyRequests, http.StatusServiceUnavailable}, f.choice)
	throttled := Rejection{Status: status, Code: "SlowDown", Message: "Please reduce your request rate."}
	cluster.rejectRequests(f.duration, throttled, cluster.listHosts()...)
}

func (cluster *chaosCluster) listHosts() []*chaosHost {
	return append([]*chaosHost{cluster.clientHost}, cluster.workers...)
}

func (cluster *chaosCluster) rejectRequests(duration time.Duration, rejection Rejection, hosts ...*chaosHost) {
	for _, h := range hosts {
		h.storeProxy.Reject(rejection, duration)
	}
	cluster.recordOutage(duration)
}

// startMisconfiguredWorker kills the previous misconfigured worker, and starts one whose store is another bucket or a
// local directory.
func (cluster *chaosCluster) startMisconfiguredWorker(f fault, _ blockedWrite) {
	if count := len(cluster.misconfiguredWorkers); count > 0 {
		cluster.misconfiguredWorkers[count-1].kill()
	}
	env := newTestEnv(cluster.t)
	env.configure("TEMPORAL_ADDRESS", cluster.temporal.Address)
	if f.choice%2 == 0 {
		env = newTeamEnv(cluster.t, cluster.temporal, cluster.minio)
		env.configure("STORE_BUCKET", fmt.Sprint("other", len(cluster.misconfiguredWorkers)))
	}
	p := cluster.trackProcess(env.startCommand("worker"))
	cluster.misconfiguredWorkers = append(cluster.misconfiguredWorkers, p)
	WaitUntil(cluster.t, "the misconfigured worker to start",
		func() bool { return !p.isRunning() || strings.Contains(p.stderr.String(), "worker ready") })
	cluster.missedTarget = !p.isRunning()
}

func (cluster *chaosCluster) assertMisconfiguredWorkersIdle() {
	for _, p := range cluster.misconfiguredWorkers {
		if strings.Contains(p.stderr.String(), "\tstarted\t") {
			cluster.t.Errorf("a worker with another store took a step:\n%s", &p.stderr)
		}
	}
}
