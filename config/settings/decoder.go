package settings

import (
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/spf13/viper"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
)

// decoder reads settings and keeps the first error. directory is the base of relative paths.
type decoder struct {
	values    *viper.Viper
	directory string
	err       error
}

func (d *decoder) readString(key string) string {
	return resolvePathSetting(key, strings.TrimSpace(d.values.GetString(key)), d.directory)
}

// resolvePathSetting returns text as an absolute path, relative to directory, if key ends in "_file", and otherwise unchanged.
func resolvePathSetting(key, text, directory string) string {
	if text == "" || !strings.HasSuffix(key, "_file") {
		return text
	}
	return yamlfile.ResolvePath(directory, text)
}

// checkSetting records an error for key unless ok is true. The message ends with "it must be " + allowed.
func (d *decoder) checkSetting(key string, ok bool, allowed string) {
	value := strconv.Quote(d.readString(key))
	if strings.Contains(value, "@") || strings.Contains(value, pemPrefix) || key == "data_mirrors" || strings.HasSuffix(key, "_key") {
		value = "not valid" // It may hold a password or a key.
	}
	if !ok && d.err == nil {
		d.err = config.BadInput("setting %s (%s) is %s; it must be %s", key, formatVariableName(key), value, allowed)
	}
}

// readListenAddress returns the host and the port of an address to listen on.
func (d *decoder) readListenAddress(key, example string) (host, port string) {
	host, port, err := net.SplitHostPort(d.readString(key))
	_, portErr := strconv.ParseUint(port, 10, 16)
	d.checkSetting(key, err == nil && portErr == nil && !strings.ContainsAny(host, "/@"), "a host and a port, such as "+example+", or off")
	return host, port
}

// readByteSize reads a number of bytes. It rejects a comma, since 1,5GB would be parsed as 15 GB.
func (d *decoder) readByteSize(key, example string) int64 {
	text := d.readString(key)
	size, err := humanize.ParseBytes(text)
	hasUnit := strings.ContainsFunc(text, unicode.IsLetter)
	d.checkSetting(key, err == nil && size < 1<<60 && !strings.Contains(text, ",") && (size == 0 || hasUnit),
		"a size with its unit, such as "+example)
	return int64(size)
}

// IsLoopback reports whether host is localhost or a loopback address.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// parseHTTPURL returns nil unless text is an http or https URL with a host.
func parseHTTPURL(text string) *url.URL {
	u, err := url.Parse(text)
	if err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
		return u
	}
	return nil
}
