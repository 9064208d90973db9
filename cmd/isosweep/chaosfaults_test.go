package main

import (
	"bytes"
	"io"
	"path"
	"slices"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/random"
)

// fault is one injected failure. The seed determines all its fields. A fault that affects one worker
// targets the host of the blocked write.
type fault struct {
	name   string
	inject func(*chaosCluster, fault, blockedWrite)
	// writePrefix and afterCommit select the write during which the fault is injected: one to an object under
	// writePrefix, blocked either before the store receives it or, with afterCommit, before the worker receives the
	// response.
	writePrefix string
	afterCommit bool
	// duration scales the length of an outage. delayAfter is the time until the next fault.
	duration, delayAfter time.Duration
	// choice selects the target among blobs, checkpoints or studies, or the variant of the fault.
	choice int
}

func listFaultKinds() []fault {
	return []fault{
		{name: "worker killed", inject: func(_ *chaosCluster, _ fault, write blockedWrite) {
			write.host.stopWorker(syscall.SIGKILL)
		}},
		{name: "worker stopped", inject: func(_ *chaosCluster, _ fault, write blockedWrite) {
			write.host.stopWorker(syscall.SIGTERM)
		}},
		{name: "worker suspended briefly", inject: func(_ *chaosCluster, f fault, write blockedWrite) {
			write.host.suspendWorker(f.duration)
		}},
		{name: "worker suspended past its timeout", inject: func(_ *chaosCluster, f fault, write blockedWrite) {
			write.host.suspendWorker(2*chaosHeartbeatTimeout + f.duration)
		}},
		{name: "worker disconnected from the store", inject: func(cluster *chaosCluster, f fault, write blockedWrite) {
			cluster.disconnectProxies(f.duration, write.host.storeProxy)
		}},
		{name: "worker disconnected from Temporal", inject: func(cluster *chaosCluster, f fault, write blockedWrite) {
			cluster.disconnectProxies(3*f.duration, write.host.temporalProxy)
		}},
		{name: "clients disconnected", inject: func(cluster *chaosCluster, f fault, _ blockedWrite) {
			cluster.disconnectProxies(f.duration, cluster.clientHost.storeProxy, cluster.clientHost.temporalProxy)
		}},
		{name: "worker's link to Temporal stalled", inject: func(cluster *chaosCluster, f fault, write blockedWrite) {
			cluster.stallProxies(2*f.duration, write.host.temporalProxy)
		}},
		{name: "worker's link to the store stalled", inject: func(cluster *chaosCluster, f fault, write blockedWrite) {
			cluster.stallProxies(2*f.duration, write.host.storeProxy)
		}},
		{name: "clients' links stalled", inject: func(cluster *chaosCluster, f fault, _ blockedWrite) {
			cluster.stallProxies(2*f.duration, cluster.clientHost.storeProxy, cluster.clientHost.temporalProxy)
		}},
		{name: "store denies a worker", inject: func(cluster *chaosCluster, f fault, write blockedWrite) {
			cluster.denyAccess(f, write.host)
		}},
		{name: "store denies everyone", inject: func(cluster *chaosCluster, f fault, _ blockedWrite) {
			cluster.denyAccess(f, cluster.listHosts()...)
		}},
		{name: "store throttles everyone", inject: (*chaosCluster).throttleStore},
		{name: "store's disk full", inject: (*chaosCluster).fillDisk},
		{name: "misconfigured worker joins", inject: (*chaosCluster).startMisconfiguredWorker},
		{name: "client killed", inject: func(cluster *chaosCluster, f fault, _ blockedWrite) {
			study := selectElement(cluster.listUnfinishedStudies(), f.choice)
			cluster.missedTarget = study.client == nil // A study that is due to be rerun has no client yet.
			if !cluster.missedTarget {
				study.client.kill()
				study.client = nil
			}
		}},
		{name: "Temporal restarted", inject: func(cluster *chaosCluster, f fault, write blockedWrite) {
			cluster.restartServer(cluster.temporal, f, write)
		}},
		{name: "MinIO restarted", inject: func(cluster *chaosCluster, f fault, write blockedWrite) {
			cluster.restartServer(cluster.minio, f, write)
		}},
		{name: "blob corrupted", inject: func(cluster *chaosCluster, f fault, _ blockedWrite) {
			cluster.corruptObject("blobs/", f.choice, flipOneBit)
		}},
		{name: "blob deleted", inject: func(cluster *chaosCluster, f fault, _ blockedWrite) {
			cluster.corruptObject("blobs/", f.choice, nil) // Without a modify function, the object is deleted.
		}},
		{name: "checkpoint corrupted and worker killed", inject: func(cluster *chaosCluster, _ fault, write blockedWrite) {
			write.host.stopWorker(syscall.SIGKILL)
			const newestObject = 0
			cluster.corruptObject(path.Dir(write.objectName)+"/", newestObject, flipOneBit)
		}, writePrefix: "checkpoints", afterCommit: true},
		{name: "gc", inject: func(cluster *chaosCluster, _ fault, _ blockedWrite) {
			cluster.startGC()
		}},
		{name: "gc after a study is removed", inject: func(cluster *chaosCluster, f fault, _ blockedWrite) {
			cluster.removeFinishedStudy(f.choice)
			cluster.startGC()
		}},
		// Writers then wait 10 s for the lease to expire. This kind must be last, because the default run omits it.
		{name: "gc killed", inject: func(cluster *chaosCluster, _ fault, _ blockedWrite) {
			cluster.missedTarget = !cluster.killGCHoldingLease()
		}},
	}
}

// generateFaults returns count faults from successive random permutations of all kinds. A count of 0 means one
// permutation without the last kind, with shorter durations.
func generateFaults(seed, count int) (faults []fault) {
	rng := random.Stream(seed, "chaos", 0)
	randomDuration := func(limit time.Duration) time.Duration { return time.Duration(rng.Int64N(int64(limit))) }
	kinds := listFaultKinds()
	writePrefixes := []string{"checkpoints", "blobs", "manifests"}
	maxDuration := 2 * time.Second
	if count == 0 {
		kinds = kinds[:len(kinds)-1]
		count = len(kinds)
		maxDuration = 400 * time.Millisecond
	}
	for len(faults) < count {
		for _, i := range rng.Perm(len(kinds)) {
			f := kinds[i]
			if f.writePrefix == "" {
				f.writePrefix = writePrefixes[rng.IntN(len(writePrefixes))]
				f.afterCommit = rng.IntN(2) == 0
			}
			f.duration = randomDuration(maxDuration)
			f.delayAfter = randomDuration(maxDuration)
			f.choice = rng.IntN(1 << 20)
			faults = append(faults, f)
		}
	}
	return faults[:count]
}

// selectElement returns the element at index choice, modulo the length.
func selectElement[T any](elements []T, choice int) T { return elements[choice%len(elements)] }

func (cluster *chaosCluster) disconnectProxies(duration time.Duration, proxies ...*Proxy) {
	for _, proxy := range proxies {
		proxy.Disconnect(duration)
	}
	cluster.recordOutage(duration)
}

func (cluster *chaosCluster) stallProxies(duration time.Duration, proxies ...*Proxy) {
	for _, proxy := range proxies {
		proxy.Stall(duration)
	}
	cluster.recordOutage(duration)
}

// recordOutage makes requireExpectedFailure accept the failure of a command that is running or starts within duration.
func (cluster *chaosCluster) recordOutage(duration time.Duration) {
	cluster.outageCount++
	if end := time.Now().Add(duration); end.After(cluster.outageEnd) {
		cluster.outageEnd = end
	}
}

func (cluster *chaosCluster) restartServer(server *Server, f fault, write blockedWrite) {
	cluster.outageCount++
	server.Kill()
	write.release()
	time.Sleep(f.duration)
	server.Start()
}

// corruptObject applies modify to an object under prefix, or deletes the object if modify is nil. It chooses among the
// 25 newest objects, which running studies are likely to need.
func (cluster *chaosCluster) corruptObject(prefix string, choice int, modify func([]byte)) {
	for {
		names := cluster.listObjects(prefix)
		if len(names) == 0 {
			cluster.missedTarget = true
			return
		}
		name := selectElement(names[:min(len(names), 25)], choice)
		data := cluster.getObject(name)
		if data == nil { // It was deleted after the listing.
			continue
		}
		cluster.corruptBlobs[path.Base(name)[:shortIDLength]] = true
		if modify == nil {
			require.NoError(cluster.t, cluster.bucket.RemoveObject(cluster.t.Context(), chaosBucket, name, minio.RemoveObjectOptions{}))
			return
		}
		modify(data)
		cluster.putObject(name, data)
		return
	}
}

func (cluster *chaosCluster) putObject(name string, data []byte) {
	Must(cluster.bucket.PutObject(cluster.t.Context(), chaosBucket, name, bytes.NewReader(data), int64(len(data)),
		minio.PutObjectOptions{}))
}

// listObjects returns the names of the objects under prefix, newest first.
func (cluster *chaosCluster) listObjects(prefix string) (names []string) {
	objects := slices.Collect(cluster.bucket.ListObjectsIter(cluster.t.Context(), chaosBucket,
		minio.ListObjectsOptions{Prefix: prefix, Recursive: true}))
	slices.SortFunc(objects, func(a, b minio.ObjectInfo) int { return b.LastModified.Compare(a.LastModified) })
	for _, object := range objects {
		require.NoError(cluster.t, object.Err)
		names = append(names, object.Key)
	}
	return names
}

// getObject returns the content of an object, or nil if it does not exist.
func (cluster *chaosCluster) getObject(name string) []byte {
	object := Must(cluster.bucket.GetObject(cluster.t.Context(), chaosBucket, name, minio.GetObjectOptions{}))
	defer object.Close()
	data, err := io.ReadAll(object)
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil
	}
	return Must(data, err)
}
