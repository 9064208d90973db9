package worker

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/isosweep/isosweep/internal/build"
)

// probeTimeout limits one health probe.
const probeTimeout = 3 * time.Second

// HealthProbes maps the name of each service that the process needs to a function that fails if it is unreachable.
type HealthProbes map[string]func(context.Context) error

// Monitor is an HTTP server for /metrics and /healthz. It requires no token, since neither reveals a study, a user or the
// cause of an error.
type Monitor struct {
	// Address is the host and port on which the monitor listens.
	Address string
	// Registry holds the collectors for /metrics. Callers may register more, such as a Worker.
	Registry *prometheus.Registry
	server   *http.Server
}

// StartMonitor starts a Monitor on address, which is a host and a port.
func StartMonitor(address string, probes HealthProbes) (*Monitor, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	m := &Monitor{Address: listener.Addr().String(), Registry: prometheus.NewRegistry()}
	m.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	addGauge := func(name, help string, labels prometheus.Labels, getValue func() float64) {
		m.Registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, getValue))
	}
	addGauge("isosweep_build_info", "The version of isosweep.", prometheus.Labels{"version": build.GetVersion()}, func() float64 { return 1 })
	for service, probe := range probes {
		addGauge("isosweep_service_up", "Whether a service answers.", prometheus.Labels{"service": service}, func() float64 {
			ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
			defer cancel()
			if err := probe(ctx); err != nil {
				return 0
			}
			return 1
		})
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.Registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /healthz", probes)
	m.server = &http.Server{Handler: mux, ReadHeaderTimeout: probeTimeout}
	go func() { _ = m.server.Serve(listener) }() // It returns when it is closed.
	return m, nil
}

// Close stops serving.
func (m *Monitor) Close() { _ = m.server.Close() }

// ServeHTTP responds with status 200 if every probe succeeds, and otherwise with 503 and the names of the failing services.
func (p HealthProbes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if failingServices := p.findFailingServices(r.Context()); len(failingServices) > 0 {
		http.Error(w, "no answer from: "+strings.Join(failingServices, ", "), http.StatusServiceUnavailable)
	} else {
		_, _ = io.WriteString(w, "ok\n") // The client may have disconnected.
	}
}

// findFailingServices runs all probes concurrently, and returns the sorted names of the services whose probe fails.
func (p HealthProbes) findFailingServices(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	services := slices.Sorted(maps.Keys(p))
	var group sync.WaitGroup
	for i, service := range services {
		group.Go(func() {
			if p[service](ctx) == nil {
				services[i] = "" // Each goroutine writes only its own element.
			}
		})
	}
	group.Wait()
	return slices.DeleteFunc(services, func(service string) bool { return service == "" })
}

// CheckHealth requests /healthz from the Monitor that listens on address on this machine. It returns nil for status 200.
// The host in address may be empty or unspecified, which net.Dial resolves to this machine.
func CheckHealth(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/healthz", nil)
	if err != nil {
		return err
	}
	// The empty Transport ignores HTTP_PROXY, since the address is local.
	directClient := http.Client{Transport: &http.Transport{}, Timeout: probeTimeout + time.Second}
	response, err := directClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(text)))
	}
	return nil
}
