package worker

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckHealth_AcceptsWildcardHosts(t *testing.T) {
	monitor, err := StartMonitor("127.0.0.1:0", HealthProbes{"store": func(context.Context) error { return nil }})
	require.NoError(t, err)
	defer monitor.Close()
	_, port, err := net.SplitHostPort(monitor.Address)
	require.NoError(t, err)
	for _, host := range []string{"127.0.0.1", "", "0.0.0.0", "::"} {
		assert.NoError(t, CheckHealth(t.Context(), net.JoinHostPort(host, port)), "host %q", host)
	}
}

func TestCheckHealth_NamesFailingServices(t *testing.T) {
	monitor, err := StartMonitor("127.0.0.1:0", HealthProbes{
		"store":    func(context.Context) error { return nil },
		"temporal": func(context.Context) error { return errors.New("connection refused") },
	})
	require.NoError(t, err)
	defer monitor.Close()
	assert.EqualError(t, CheckHealth(t.Context(), monitor.Address), "503 Service Unavailable: no answer from: temporal")
}
