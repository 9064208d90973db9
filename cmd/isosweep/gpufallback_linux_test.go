package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// stubDriverSource is a CUDA driver with one GPU that computes nothing. stubDriverCalls are its other functions.
const (
	stubDriverSource = `#include <stdlib.h>
#include <string.h>
int cuDriverGetVersion(int *version) { *version = 12040; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "Stub GPU"); return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = 8; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = malloc(1); return 0; }
int cuMemAlloc_v2(void **pointer, size_t size) { *pointer = malloc(size); return 0; }
int cuMemHostAlloc(void **pointer, size_t size, int flags) { *pointer = malloc(size); return 0; }
`
	stubDriverCalls = `Init GetErrorName GetErrorString DeviceGet DeviceTotalMem_v2 DevicePrimaryCtxRelease_v2 CtxSetCurrent CtxGetCurrent
		CtxSynchronize StreamCreate StreamSynchronize StreamDestroy_v2 EventCreate EventRecord StreamWaitEvent EventSynchronize EventDestroy_v2
		EventElapsedTime_v2 MemFree_v2 MemGetInfo_v2 MemcpyHtoD_v2 MemcpyDtoH_v2 MemcpyDtoD_v2 MemcpyHtoDAsync_v2 MemcpyDtoHAsync_v2
		MemcpyDtoDAsync_v2 MemsetD8_v2 MemsetD8Async MemFreeHost ModuleLoadData ModuleLoadDataEx ModuleUnload ModuleGetFunction LaunchKernel`
)

func TestRun_UsesCPUWhenGPULacksCUBLAS(t *testing.T) {
	t.Parallel()
	RequireBinary(t, "cc", "a C compiler")
	env := newTestEnv(t)
	source := stubDriverSource
	for name := range strings.FieldsSeq(stubDriverCalls) {
		source += "int cu" + name + "() { return 0; }\n"
	}
	env.writeFile("stub/driver.c", source)
	// libcublas.so.13 is a copy of the stub without any cuBLAS function. It shadows an installed cuBLAS.
	for _, library := range []string{"libcuda.so.1", "libcublas.so.13"} {
		compiler := exec.Command("cc", "-shared", "-fPIC", "-o", library, "driver.c")
		compiler.Dir = env.resolvePath("stub")
		require.NoError(t, compiler.Run())
	}
	env.variables = append(env.variables, "GOMLX_CUDA_LIB_DIR="+env.resolvePath("stub"))

	const study = shortTraining + "methods: [{model: irae}]"
	assertContainsAll(t, env.startStudy("s", study, "--device=cuda").waitForRejection(),
		"failed its start-up check", "cuBLAS")
	run := env.runStudy("s", study, "--device=auto")
	assertContainsAll(t, run.stderr.String(), "training on the CPU, since", "cuBLAS")
	assertSameResults(t, run.parseTrials(), newTestEnv(t).runStudy("s", study).parseTrials())
	assertContainsAll(t, env.runCommand("doctor", "--device=auto"), "but the CPU is used", "cuBLAS")
}
