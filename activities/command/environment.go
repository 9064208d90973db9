package command

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// DirectoryVariable holds the absolute path of a program's working directory. It also marks the program's processes.
const DirectoryVariable = "ISOSWEEP_TRIAL_DIR"

const visibleDevicesVariable = "CUDA_VISIBLE_DEVICES"

const (
	// minSecretBytes is the length from which a secret is searched for. A shorter one would match ordinary words.
	minSecretBytes = 8
	// minEmbeddedSecretBytes is the length from which a variable is removed for merely containing a secret anywhere.
	minEmbeddedSecretBytes = 16
)

// Environment derives the environment of programs from that of the worker.
type Environment struct {
	// Secrets holds the values of the worker's secret settings.
	Secrets []string
	// HidesGPUs is set if the worker was told to use the CPU.
	HidesGPUs bool
}

// listCredentialVariables returns the variables, without the prefix ISOSWEEP_, from which isosweep reads credentials.
func listCredentialVariables() []string {
	return []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN", "HF_TOKEN"}
}

// listSecrets returns the values that must appear neither in a program's environment nor in its log.
func (e Environment) listSecrets() []string {
	secrets := slices.Clone(e.Secrets)
	for _, name := range listCredentialVariables() {
		if name != "AWS_ACCESS_KEY_ID" { // It is only a user's name.
			secrets = append(secrets, os.Getenv(name))
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecretBytes })
}

func formatDirectoryVariable(directory string) string { return DirectoryVariable + "=" + directory }

// build returns the environment of a program that runs in directory with threadCount threads, on a device such as "cuda:1".
func (e Environment) build(directory, deviceName string, threadCount int) []string {
	secrets := e.listSecrets()
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		holdsSecret := slices.ContainsFunc(secrets, func(secret string) bool {
			isURLPassword := strings.Contains(value, ":"+secret+"@")
			return value == secret || isURLPassword || len(secret) >= minEmbeddedSecretBytes && strings.Contains(value, secret)
		})
		return holdsSecret || strings.HasPrefix(name, "ISOSWEEP_") || slices.Contains(listCredentialVariables(), name)
	})
	// Of variables with one name, os/exec keeps the last.
	variables = append(variables, formatDirectoryVariable(directory), "PWD="+directory, "PYTHONUNBUFFERED=1")
	for _, prefix := range []string{"OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM"} {
		variables = append(variables, fmt.Sprintf("%s_THREADS=%d", prefix, threadCount))
	}
	if ordinal, isGPU := strings.CutPrefix(deviceName, "cuda"); isGPU {
		return append(variables, visibleDevicesVariable+"="+selectVisibleDevice(strings.TrimPrefix(ordinal, ":")))
	}
	if e.HidesGPUs {
		return append(variables, visibleDevicesVariable+"=")
	}
	return variables
}

// selectVisibleDevice returns the entry for visibleDevicesVariable of the GPU that has the ordinal in this process. The
// ordinal counts within the worker's own list of visible devices, if it has one. "" means the first GPU.
func selectVisibleDevice(ordinal string) string {
	index, _ := strconv.Atoi(ordinal)
	if visible := strings.Split(os.Getenv(visibleDevicesVariable), ","); visible[0] != "" && index < len(visible) {
		return strings.TrimSpace(visible[index])
	}
	return strconv.Itoa(index)
}
