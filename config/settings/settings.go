// Package settings reads the settings of a process from flags, environment variables and a file.
package settings

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

const envPrefix = "ISOSWEEP_"

// Settings configure where and how work runs. They are never part of a study, a key or a workflow history.
type Settings struct {
	// Home is the directory of all local state.
	Home string
	// File is the settings file that was read, or "".
	File string
	Temporal
	Store
	Worker
	// DashboardAddress is "" for no dashboard. If it is not a loopback address, DashboardToken is set.
	DashboardAddress string
	DashboardToken   Secret
	// DataMirrors replace the built-in mirrors. A mirror has one directory for each dataset.
	DataMirrors []string
	// DownloadDirectory keeps partial downloads. If it is "", a retry restarts the download.
	DownloadDirectory string
	// HubEndpoint serves pretrained weights.
	HubEndpoint string
	HubToken    Secret
	// LogLevel is "" for the command's own default.
	LogLevel string
	// UnknownVariables lists ISOSWEEP_ variables that name no setting.
	UnknownVariables []string
}

// Secret is a credential that prints as asterisks.
type Secret string

func (Secret) String() string { return "***" }

// MarshalText keeps the secret out of JSON and logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// ListSecrets returns the values of the settings that grant access to something. Some may be "".
func (s Settings) ListSecrets() []string {
	return []string{string(s.StoreSecretKey), string(s.TemporalAPIKey), string(s.DashboardToken), string(s.HubToken)}
}

// getDefaults returns the default of every setting by key.
func getDefaults() map[string]string {
	return map[string]string{
		"temporal.address": "", "temporal.namespace": "default", "temporal.ui": "", "temporal.tls": "auto", "temporal.ca_file": "",
		"temporal.server_name": "", "temporal.cert_file": "", "temporal.key_file": "", "temporal.api_key": "",
		"store.endpoint": "", "store.bucket": "isosweep", "store.access_key": "", "store.secret_key": "",
		"store.profile": "", "store.region": "", "store.ca_file": "", "store.cache_size": "10GB", "store.conditional_writes": "auto",
		"checkpoint_interval": "30s", "heartbeat_timeout": config.DefaultHeartbeatTimeout.String(),
		"slots": "auto", "threads": "1", "device": "auto", "data_memory": "2GB", "metrics.address": "off",
		"allow_commands": "false", "labels": "", "work_directory": "",
		"dashboard.address": "127.0.0.1:0", "dashboard.token": "",
		"hub.endpoint": "https://huggingface.co", "hub.token": "", "data_mirrors": "", "log_level": "", "owner": "",
	}
}

func formatVariableName(key string) string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func formatFlagName(key string) string { return strings.NewReplacer(".", "-", "_", "-").Replace(key) }

// Load returns the settings from, in order of precedence, flags, ISOSWEEP_ variables, the settings file and the defaults.
// A flag sets the setting that has its name, with hyphens for dots and underscores. Every error is an InputError.
func Load(flags *pflag.FlagSet) (Settings, error) {
	values := viper.New()
	knownVariables := []string{envPrefix + "TRIAL_DIR"} // A command has it, and may itself call isosweep.
	for _, key := range append(slices.Sorted(maps.Keys(getDefaults())), "home", "settings") {
		values.SetDefault(key, getDefaults()[key])
		values.MustBindEnv(key, formatVariableName(key))
		if flag := flags.Lookup(formatFlagName(key)); flag != nil && flag.Changed {
			values.Set(key, flag.Value.String())
		}
		knownVariables = append(knownVariables, formatVariableName(key))
	}
	// The variables of Hugging Face's own tools replace the built-in defaults.
	for key, variable := range map[string]string{"hub.endpoint": "HF_ENDPOINT", "hub.token": "HF_TOKEN"} {
		values.SetDefault(key, cmp.Or(strings.TrimSpace(os.Getenv(variable)), getDefaults()[key]))
	}
	workingDirectory, err := os.Getwd()
	if err != nil {
		return Settings{}, config.BadInput("%w", err)
	}
	home := yamlfile.ResolvePath(workingDirectory, cmp.Or(values.GetString("home"), "~/.isosweep"))
	path, fileValues, err := readSettingsFile(values.GetString("settings"), home)
	if err != nil {
		return Settings{}, err
	}
	if err := values.MergeConfigMap(fileValues); err != nil {
		return Settings{}, err
	}
	s, err := decodeSettings(&decoder{values: values, directory: workingDirectory})
	s.Home = home
	s.File = path
	s.DownloadDirectory = filepath.Join(home, "downloads")
	var variableErr error
	s.UnknownVariables, variableErr = findUnknownVariables(knownVariables)
	return s, cmp.Or(variableErr, err)
}

// findUnknownVariables returns the ISOSWEEP_ variables that are not in known, which another program may use. One that looks
// like a typo is an error, because ignoring it could send a team's results to a local store.
func findUnknownVariables(known []string) ([]string, error) {
	var knownSuffixes, unknown []string
	for _, name := range known {
		knownSuffixes = append(knownSuffixes, strings.TrimPrefix(name, envPrefix))
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		suffix, hasPrefix := strings.CutPrefix(name, envPrefix)
		if !hasPrefix || slices.Contains(known, name) {
			continue
		}
		if param.FindNearest(suffix, knownSuffixes) != "" {
			return unknown, config.BadInput("%s is not a setting.%s", name, param.Suggest(name, known))
		}
		unknown = append(unknown, name)
	}
	return unknown, nil
}

func decodeSettings(d *decoder) (Settings, error) {
	s := Settings{
		Worker: d.readWorker(), Temporal: d.readTemporal(), Store: d.readStore(),
		HubEndpoint: d.readString("hub.endpoint"), HubToken: Secret(d.readString("hub.token")),
		DataMirrors: d.values.GetStringSlice("data_mirrors"), LogLevel: strings.ToLower(d.readString("log_level")),
	}
	d.checkSetting("log_level", slices.Contains([]string{"", "debug", "info", "warn", "error"}, s.LogLevel), "debug, info, warn or error")
	if address := d.readString("dashboard.address"); !strings.EqualFold(address, "off") {
		s.DashboardAddress = address
		s.DashboardToken = Secret(d.readString("dashboard.token"))
		host, port := d.readListenAddress("dashboard.address", "localhost:8080")
		d.checkSetting("dashboard.address", IsLoopback(host) || s.DashboardToken != "",
			"on loopback, such as localhost:"+port+", unless "+formatVariableName("dashboard.token")+" holds a token for clients to send")
	}
	hubURL := parseHTTPURL(s.HubEndpoint)
	d.checkSetting("hub.endpoint", hubURL != nil && hubURL.User == nil, "an http or https URL with no credentials; its default is HF_ENDPOINT")
	for _, mirror := range s.DataMirrors {
		d.checkSetting("data_mirrors", parseHTTPURL(mirror) != nil, "http or https URLs with spaces between them")
	}
	return s, d.err
}
