package doctor

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/isosweep/isosweep/config/settings"
	"github.com/isosweep/isosweep/internal/build"
	"github.com/isosweep/isosweep/ml/device"
)

// Thresholds of free disk space. lowDiskBytes holds 80 trials of about 25 MB each, and minDiskBytes holds about one dataset.
const lowDiskBytes, minDiskBytes = 2e9, 100e6

// CheckBuild checks that this binary has the SIMD kernels.
func (f *Findings) CheckBuild() {
	if build.SIMD {
		f.addOK("build", "%s, on %s", build.GetVersion(), build.GetCPUClass())
	} else {
		f.addWarning("build", build.GetVersion()+" has no SIMD, so training is about 25 times slower",
			`rebuild with "make build" or "make install"`)
	}
}

// CheckSettings warns of settings that are valid but probably unintended.
func (f *Findings) CheckSettings(s settings.Settings) {
	const check = "settings"
	previousFindingCount := len(*f)
	if len(s.UnknownVariables) > 0 {
		f.addWarning(check, "no setting is named "+strings.Join(s.UnknownVariables, " or "), "unset it, or see docs/commands.md for the names")
	}
	if exposesSecret(s) {
		f.addWarning(check, s.File+" holds a secret, and other users can read it", "chmod 600 "+s.File)
	}
	if s.TemporalAddress == "" && s.TemporalTLS {
		f.addWarning(check, "TLS or a key is set for Temporal, but no address, so studies run on this machine", "set ISOSWEEP_TEMPORAL_ADDRESS")
	}
	if s.TemporalAddress != "" && s.StoreEndpoint == nil {
		f.addWarning(check, "Temporal is a server but the store is a directory, which workers elsewhere may not see",
			"set ISOSWEEP_STORE_ENDPOINT, unless all share the home directory")
	}
	if len(*f) == previousFindingCount {
		f.addOK(check, "%s", cmp.Or(s.File, "no settings file"))
	}
}

// exposesSecret reports whether the settings file contains a secret and is readable by other users.
func exposesSecret(s settings.Settings) bool {
	info, err := os.Stat(s.File)
	if err != nil || info.Mode().Perm()&0o044 == 0 { // The read bits of the group and of others.
		return false
	}
	text, _ := os.ReadFile(s.File) // settings.Load has just read it successfully.
	return slices.ContainsFunc([]settings.Secret{s.StoreSecretKey, s.TemporalAPIKey, s.HubToken, s.DashboardToken},
		func(secret settings.Secret) bool { return secret != "" && bytes.Contains(text, []byte(secret)) })
}

// CheckHome checks that the home directory is writable and has free space.
func (f *Findings) CheckHome(directory string) {
	var disk unix.Statfs_t
	if err := cmp.Or(probeWrite(directory), unix.Statfs(directory, &disk)); err != nil {
		f.AddError("home", err, "set ISOSWEEP_HOME to a directory that you can write to")
		return
	}
	f.checkFreeSpace(directory, disk.Bavail*uint64(disk.Bsize))
}

func (f *Findings) checkFreeSpace(directory string, freeBytes uint64) {
	detail := fmt.Sprintf("%s, with %s free", directory, humanize.Bytes(freeBytes))
	const fix = `free some space, for example with "isosweep artifacts gc", or set ISOSWEEP_HOME to a larger disk`
	switch {
	case freeBytes < minDiskBytes:
		f.addFailure("home", detail, fix)
	case freeBytes < lowDiskBytes:
		f.addWarning("home", detail, fix)
	default:
		f.addOK("home", "%s", detail)
	}
}

func probeWrite(directory string) error {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(directory, "doctor")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// CheckDevice opens the named device, which also verifies its arithmetic.
func (f *Findings) CheckDevice(name string, s settings.Worker) {
	const check, fix = "device", "check the driver with nvidia-smi and install cuBLAS, or set ISOSWEEP_DEVICE=cpu"
	d, err := device.Open(name, 1 /* thread */)
	if err != nil {
		f.addFailure(check, err.Error(), fix)
		return
	}
	defer d.Close()
	if d.GPUError != nil {
		f.addWarning(check, fmt.Sprintf("this machine has an NVIDIA driver, but the CPU is used: %v", d.GPUError), fix)
		return
	}
	description := strings.TrimSpace(strings.Replace(name, "auto", d.Kind, 1) + " " + d.Model)
	f.addOK(check, "%s; slots %d, threads %d", description, s.Slots, s.Threads)
}
