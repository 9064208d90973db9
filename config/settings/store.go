package settings

import (
	"net/url"
	"strings"
	"unicode"
)

// Store configures the connection to the store, and the name under which this process writes to it.
type Store struct {
	// StoreEndpoint is nil for a store in the home directory.
	StoreEndpoint                  *url.URL
	StoreBucket                    string
	StoreAccessKey, StoreSecretKey Secret
	// StoreProfile, StoreRegion and StoreCAFile are "" to follow the usual AWS variables.
	StoreProfile, StoreRegion, StoreCAFile string
	// StoreUnconditional disables conditional writes, for a server on which they are not atomic.
	StoreUnconditional bool
	// StoreCacheSize is the size in bytes of a worker's local cache of a remote store's blobs.
	StoreCacheSize int64
	// Owner is "" for the name of the user's account.
	Owner string
}

func (d *decoder) readStore() Store {
	s := Store{
		StoreBucket:    d.readString("store.bucket"),
		StoreAccessKey: Secret(d.readString("store.access_key")), StoreSecretKey: Secret(d.readString("store.secret_key")),
		StoreProfile: d.readString("store.profile"),
		StoreRegion:  d.readString("store.region"), StoreCAFile: d.readString("store.ca_file"),
		Owner: d.readString("owner"),
	}
	if endpoint := d.readString("store.endpoint"); endpoint != "" {
		u := parseHTTPURL(endpoint)
		d.checkSetting("store.endpoint", u != nil && u.User == nil && strings.Trim(u.Path, "/")+u.RawQuery == "",
			"a URL with no path and no credentials, such as http://localhost:9000")
		d.checkSetting("store.endpoint", u == nil || u.Scheme == "https" || s.StoreCAFile == "", "an https URL, since store.ca_file is set")
		s.StoreEndpoint = u
	}
	conditionalWrites := strings.ToLower(d.readString("store.conditional_writes"))
	d.checkSetting("store.conditional_writes", conditionalWrites == "auto" || conditionalWrites == "off", "auto or off")
	s.StoreUnconditional = conditionalWrites == "off"
	s.StoreCacheSize = d.readByteSize("store.cache_size", "10GB, or 0 for no cache")
	d.checkSetting("owner", len(s.Owner) <= 64 && !strings.ContainsFunc(s.Owner, unicode.IsControl), "a name of up to 64 bytes on one line")
	return s
}
