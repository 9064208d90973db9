package device

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	cuda "github.com/gomlx/compute-cuda"
)

// verifiedGPUs holds the ordinals of the GPUs that have passed verifyAgainstCPU in this process.
var verifiedGPUs sync.Map

// unusableGPUError reports a GPU that is present but fails to open or computes wrong results.
type unusableGPUError struct{ error }

// openCUDA opens the GPU with the ordinal. The backend loads cuBLAS and its kernels on first use, so the first call
// for each GPU also compares it with the CPU.
func openCUDA(name string, ordinal, threads int) (*Device, error) {
	if err := addPipLibraries(); err != nil {
		return nil, err
	}
	// TF32 keeps only 10 mantissa bits of each operand, so it is disabled to give float32 precision.
	backend, err := cuda.New("notf32,streams=1,device=" + strconv.Itoa(ordinal))
	if err != nil {
		err = fmt.Errorf("device %s needs an NVIDIA driver and a GPU: %s", name, getFirstLine(err))
		if _, statErr := os.Stat("/dev/nvidiactl"); statErr == nil {
			err = unusableGPUError{err}
		}
		return nil, err
	}
	gpu := &Device{Backend: &rewritingBackend{backend, newDeterministicSumRewriter}, Kind: "cuda", Threads: threads}
	gpu.Model = strings.TrimSuffix(strings.TrimPrefix(backend.Description(), "Pure-Go CUDA backend ("), ")")
	if _, verified := verifiedGPUs.Load(ordinal); verified {
		return gpu, nil
	}
	if err := gpu.verifyAgainstCPU(); err != nil {
		gpu.Close()
		cause := executionPrefixPattern.ReplaceAllString(getFirstLine(err), "")
		if strings.Contains(cause, "cuBLAS") {
			cause += `; "pip install nvidia-cublas-cu12" provides cuBLAS, or set GOMLX_CUDA_LIB_DIR to its directory`
		}
		return nil, unusableGPUError{fmt.Errorf("device %s failed its start-up check: %s", name, cause)}
	}
	verifiedGPUs.Store(ordinal, true)
	return gpu, nil
}

// executionPrefixPattern matches the names of Go functions that GoMLX puts before the cause of a failed call.
var executionPrefixPattern = regexp.MustCompile(`failed to execute graph .*failed to execute: `)

// getFirstLine drops the page of search paths that follows the backend's errors.
func getFirstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// addPipLibraries lets the backend find the cuBLAS of pip's nvidia-* packages, once. The backend searches CUDA_ROOT
// after the dynamic linker's paths, so a cuBLAS that is installed for the system takes precedence.
var addPipLibraries = sync.OnceValue(func() error {
	directory := findPipCUBLAS()
	if directory == "" || os.Getenv("CUDA_ROOT") != "" {
		return nil
	}
	return os.Setenv("CUDA_ROOT", directory)
})

// findPipCUBLAS returns the first directory with cuBLAS in the active Python environment, in an environment on PATH,
// or in the user's or the system's site packages. It returns "" if there is none.
func findPipCUBLAS() string {
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, binDirectory := range filepath.SplitList(os.Getenv("PATH")) {
		prefixes = append(prefixes, filepath.Dir(filepath.Clean(binDirectory)))
	}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	for _, prefix := range prefixes {
		if !filepath.IsAbs(prefix) { // A relative prefix would load a library from the working directory.
			continue
		}
		// CUDA 12's packages use nvidia/cublas, and CUDA 13's use nvidia/cu13. The pattern is constant, so Glob cannot fail.
		matches, _ := fs.Glob(os.DirFS(prefix), "lib*/python3*/*-packages/nvidia/*/lib/libcublas.so.*")
		if len(matches) > 0 {
			return filepath.Join(prefix, filepath.Dir(matches[0]))
		}
	}
	return ""
}
