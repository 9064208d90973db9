// Package device opens GoMLX backends and runs graphs on them.
package device

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/support/envutil"
)

// Device is one GoMLX backend. Concurrent computations need separate Devices.
type Device struct {
	compute.Backend
	// Kind is "cpu" or "cuda".
	Kind string
	// Model names a GPU and its driver's CUDA version. It is "" for the CPU.
	Model string
	// GPUError is the reason why "auto" fell back to the CPU on a machine that has a GPU.
	GPUError error
	// Threads is the maximum number of host threads that one graph uses.
	Threads int
}

// Open opens "cpu", "cuda", "cuda:N" or "auto", which is the first GPU if it works and otherwise the CPU.
// A GPU works if a matmul, an element-wise kernel and an optimizer step agree with the CPU and repeat bit for bit.
func Open(name string, threads int) (*Device, error) {
	switch name {
	case "cpu":
		return openCPUBackend(threads)
	case "auto":
		gpu, gpuErr := Open("cuda", threads)
		if gpuErr == nil {
			return gpu, nil
		}
		cpu, err := Open("cpu", threads)
		if _, unusable := errors.AsType[unusableGPUError](gpuErr); unusable && err == nil {
			cpu.GPUError = gpuErr
		}
		return cpu, err
	case "cuda":
		return openCUDA(name, 0, threads)
	}
	if ordinalText, ok := strings.CutPrefix(name, "cuda:"); ok {
		if ordinal, err := strconv.Atoi(ordinalText); err == nil {
			return openCUDA(name, ordinal, threads)
		}
	}
	return nil, fmt.Errorf("device %q is not one of auto, cpu, cuda and cuda:N", name)
}

func openCPUBackend(threads int) (*Device, error) {
	// By default every backend pins its caller to core 0, so concurrent Devices would share one core.
	if err := os.Setenv(envutil.GoBackendPinWorkers, "false"); err != nil {
		return nil, err
	}
	backend, err := gobackend.New(strings.Join([]string{
		"intra_call_parallelism=" + strconv.Itoa(threads), // The "parallelism" option prints to standard output.
		"ops_sequential",
		"no_probe",
		// The arenas leak megabytes for each graph with a constant: they pass munmap only a part of the region that mmap returned.
		"constant_arena=false",
		"activation_arena=false",
		// In creation order, the operations on one array run consecutively while it is in the cache.
		"creation_order",
	}, ","))
	if err != nil {
		return nil, fmt.Errorf("open the CPU backend: %w", err)
	}
	d := &Device{Backend: &rewritingBackend{backend, newMatmulRewriter}, Kind: "cpu", Threads: threads}
	if err := d.verifyMatmul(); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close frees the backend's memory.
func (d *Device) Close() { d.Finalize() }
