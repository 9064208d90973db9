package settings

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
)

// WorkSubdirectory is the directory, in Worker.WorkDirectory or the home, that holds the working directories of commands.
const WorkSubdirectory = "isosweep-work"

// Worker configures how a process runs pipeline steps.
type Worker struct {
	CheckpointInterval time.Duration
	// HeartbeatTimeout is how long a worker may send no heartbeat before its steps are retried on another.
	HeartbeatTimeout time.Duration
	// Slots is the number of trials that train at a time, and Threads is the number of threads for each trial.
	Slots, Threads int
	// Devices has several names only if they are GPUs. Device is the first, for a command that needs one.
	Devices []string
	Device  string
	// DataMemory bounds the bytes of datasets that stay in memory while no step uses them.
	DataMemory int64
	// MetricsAddress is "" for no metrics and no health endpoint.
	MetricsAddress string
	// AllowsCommands lets the worker run the commands of any submitted study. Labels holds, sorted, the labels that it offers them.
	AllowsCommands bool
	Labels         []string
	// WorkDirectory is where commands run, or "" for the home.
	WorkDirectory string
	// LocalCommandsDigest, if set, identifies commands that the worker runs in any case. If RunsOnlyCommands is set, it runs no
	// other step. Neither is a setting: run sets them for the study file that it was given.
	LocalCommandsDigest string
	RunsOnlyCommands    bool
	// CrashDirectory, if set, records the steps that were running when the process died. It is not a setting: serve sets
	// it, since it resumes studies automatically on a server that keeps no history.
	CrashDirectory string
}

var devicePattern = regexp.MustCompile(`^(auto|cpu|cuda(:(0|[1-9]\d*)(, *(cuda:)?(0|[1-9]\d*))*)?)$`)

func (d *decoder) readWorker() Worker {
	s := Worker{Threads: d.readCount("threads"), Devices: d.readDevices()}
	s.Device = s.Devices[0]
	s.Slots = max(len(s.Devices), runtime.GOMAXPROCS(0)/max(1, s.Threads))
	if d.readString("slots") != "auto" {
		s.Slots = d.readCount("slots")
	}
	d.checkSetting("slots", s.Slots >= len(s.Devices), "at least the number of devices, which share the slots")
	s.CheckpointInterval, _ = time.ParseDuration(d.readString("checkpoint_interval"))
	d.checkSetting("checkpoint_interval", s.CheckpointInterval > 0, "a positive duration with its unit, such as 30s")
	s.HeartbeatTimeout, _ = time.ParseDuration(d.readString("heartbeat_timeout"))
	d.checkSetting("heartbeat_timeout", s.HeartbeatTimeout >= 2*time.Second, "a duration of 2s or more, with its unit")
	s.AllowsCommands, s.Labels = d.readCommandSettings()
	if directory := d.readString("work_directory"); directory != "" {
		s.WorkDirectory = yamlfile.ResolvePath(d.directory, directory)
	}
	s.DataMemory = d.readByteSize("data_memory", "2GB")
	if address := d.readString("metrics.address"); address != "" && !strings.EqualFold(address, "off") {
		s.MetricsAddress = address
		d.readListenAddress("metrics.address", "localhost:9464")
	}
	return s
}

func (d *decoder) readCommandSettings() (allowsCommands bool, labels []string) {
	allowsCommands, err := strconv.ParseBool(d.readString("allow_commands"))
	d.checkSetting("allow_commands", err == nil, "true or false")
	labels = strings.Fields(strings.ReplaceAll(strings.Join(d.values.GetStringSlice("labels"), " "), ",", " "))
	labels = slices.Compact(slices.Sorted(slices.Values(labels)))
	isInvalid := func(label string) bool { return !catalog.LabelPattern.MatchString(label) }
	d.checkSetting("labels", len(labels) <= catalog.MaxLabels && !slices.ContainsFunc(labels, isInvalid),
		fmt.Sprintf("up to %d labels with commas between them, each of %s", catalog.MaxLabels, catalog.LabelHelp))
	return allowsCommands, labels
}

// readDevices expands a list such as "cuda:0,1" to "cuda:0" and "cuda:1".
func (d *decoder) readDevices() []string {
	text := strings.ToLower(d.readString("device"))
	names := strings.Split(text, ",")
	for i := 1; i < len(names); i++ {
		names[i] = "cuda:" + strings.TrimPrefix(strings.TrimSpace(names[i]), "cuda:")
	}
	distinctNames := slices.Compact(slices.Sorted(slices.Values(names)))
	d.checkSetting("device", devicePattern.MatchString(text) && len(distinctNames) == len(names),
		"auto, cpu, cuda or cuda:N, or a list of different GPUs such as cuda:0,1")
	return names
}

func (d *decoder) readCount(key string) int {
	n, err := strconv.Atoi(d.readString(key))
	d.checkSetting(key, err == nil && n >= 1 && n <= 1024, "an integer from 1 to 1024")
	return n
}
