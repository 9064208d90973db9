package worker

import (
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// Capabilities describes the devices and the algorithm versions of a worker.
type Capabilities struct {
	// Devices holds names for device.Open. Trials are spread evenly over them.
	Devices []string
	// GPU is true if the devices are GPUs. The worker then takes the steps that prefer or require a GPU.
	GPU bool
	// GPUError is the reason why the device "auto" resolved to the CPU on a machine that has a GPU.
	GPUError error
	// VersionDigest is the worker's protocol.VersionDigest.
	VersionDigest string
}

// ProbeDevices opens and closes each named device, and returns the resulting capabilities. It resolves the name "auto".
// Every error is a config.InputError.
func ProbeDevices(names []string) (Capabilities, error) {
	capabilities := Capabilities{VersionDigest: protocol.VersionDigest()}
	for _, name := range names {
		d, err := device.Open(name, 1 /* thread */)
		if err != nil {
			return Capabilities{}, config.BadInput("%w", err)
		}
		d.Close()
		if name == "auto" {
			name = d.Kind
		}
		capabilities.Devices = append(capabilities.Devices, name)
		capabilities.GPU = d.Kind == "cuda"
		capabilities.GPUError = d.GPUError
	}
	return capabilities, nil
}
