package cli

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/export"
	"github.com/isosweep/isosweep/ml/bundle"
	"github.com/isosweep/isosweep/ml/device"
)

// modelHelp explains the argument that embed, decode and geodesic share.
const modelHelp = "MODEL is a trial's ID, a tag, or a directory from \"isosweep export\", which needs no store or server."

// openModel opens the model that name identifies; see modelHelp. A directory takes precedence over a tag with its name.
func (a *app) openModel(ctx context.Context, name string) (*bundle.Bundle, error) {
	info, statErr := os.Stat(name)
	if statErr == nil && info.IsDir() {
		model, err := bundle.OpenFolder(name)
		return model, asInputError(err)
	}
	if statErr == nil || strings.ContainsRune(name, os.PathSeparator) {
		return nil, config.BadInput("%s is not a directory. %s", name, modelHelp)
	}
	if err := a.secureHome(); err != nil {
		return nil, err
	}
	store, err := a.openStore(ctx)
	if err != nil {
		return nil, err
	}
	model, err := export.OpenTrial(ctx, store, name)
	if errors.Is(err, bundle.ErrCommand) {
		return nil, asInputError(err)
	}
	return model, err
}

// openDevices opens one CPU device for each core, or the GPU that the settings name. "auto" means the CPU here, because
// opening a GPU takes longer than processing most files on the CPU.
func (a *app) openDevices() ([]*device.Device, error) {
	names := []string{a.settings.Device}
	if !strings.HasPrefix(a.settings.Device, "cuda") {
		names = slices.Repeat([]string{"cpu"}, runtime.GOMAXPROCS(0))
	}
	var devices []*device.Device
	for _, name := range names {
		d, err := device.Open(name, 1 /* thread */)
		if err != nil {
			return nil, asInputError(err)
		}
		devices = append(devices, d)
	}
	return devices, nil
}
