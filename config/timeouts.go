package config

import "time"

// DefaultHeartbeatTimeout is the time without a heartbeat after which Temporal retries an activity. The setting
// heartbeat_timeout overrides it.
const DefaultHeartbeatTimeout = 15 * time.Second
