// Package memorylimit finds how much memory the process may use.
package memorylimit

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
	"golang.org/x/sys/unix"
)

// reservedAddressSpace is reserved for thread stacks and other mappings that the process makes after it starts.
const reservedAddressSpace = 400e6

// Limit is a bound on the process's memory.
type Limit struct {
	// Bytes is 0 if no bound is known.
	Bytes int64
	// Source describes where the limit comes from, and is followed by the size in messages, as in "this machine has".
	Source string
}

// GetLimit returns the lowest of the machine's memory, the cgroup's limit, and the unused parts of RLIMIT_AS and RLIMIT_DATA,
// as measured at the first call.
var GetLimit = sync.OnceValue(func() Limit {
	limit := Limit{int64(memory.TotalMemory()), "this machine has"}
	lowerLimitTo := func(bytes uint64, source string) {
		if bytes < uint64(limit.Bytes) {
			limit = Limit{int64(bytes), source}
		}
	}
	if bytes, err := memlimit.FromCgroup(); err == nil {
		lowerLimitTo(bytes, "the cgroup of this process allows")
	}
	addressSpace, data := readMappedBytes()
	lowerLimitTo(getRemainingBytes(unix.RLIMIT_AS, addressSpace+reservedAddressSpace), "ulimit -v leaves")
	lowerLimitTo(getRemainingBytes(unix.RLIMIT_DATA, data+reservedAddressSpace), "ulimit -d leaves")
	return limit
})

// getRemainingBytes returns the soft limit of a resource minus usedBytes, and at least 1.
func getRemainingBytes(resource int, usedBytes uint64) uint64 {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return math.MaxUint64
	}
	return max(limit.Cur, usedBytes+1) - usedBytes
}

// readMappedBytes returns the process's address space and data segments, or zeros on a system without /proc.
func readMappedBytes() (addressSpace, data uint64) {
	var skipped uint64
	statistics, _ := os.ReadFile("/proc/self/statm")
	// The fields are page counts: size, resident, shared, text, lib and data.
	_, _ = fmt.Sscan(string(statistics), &addressSpace, &skipped, &skipped, &skipped, &skipped, &data)
	pageSize := uint64(os.Getpagesize())
	return addressSpace * pageSize, data * pageSize
}

// ApplyToGC makes the garbage collector keep the heap within the limit, where it would otherwise let the heap double.
// GOMEMLIMIT takes precedence.
func ApplyToGC() {
	if bytes := GetLimit().Bytes; bytes > 0 && os.Getenv("GOMEMLIMIT") == "" {
		const minHeapLimit = 200e6
		debug.SetMemoryLimit(max(bytes/10*9, minHeapLimit)) // A tenth is left for memory that Go does not manage.
	}
}
