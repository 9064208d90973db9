// Package dashboard serves a read-only web view of a store's studies and artifacts, and of Temporal's queues.
package dashboard

import (
	"cmp"
	"context"
	"embed"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/settings"
	"github.com/isosweep/isosweep/internal/inventory"
	"github.com/isosweep/isosweep/internal/report/html"
	"github.com/isosweep/isosweep/ml/device"
)

//go:embed web
var web embed.FS

// Options configures a dashboard.
type Options struct {
	// Address and Token must have been validated by package settings, which requires a token for a non-loopback address.
	Address  string
	Token    settings.Secret
	Store    *artifacts.Store
	Temporal TemporalOptions
	Log      *zap.Logger
}

// Dashboard is a running web server.
type Dashboard struct {
	// URL is the address of the home page, without the token.
	URL string

	store    *artifacts.Store
	temporal *temporalConnection
	log      *zap.Logger
	server   *http.Server
	// devices runs the models for reports, on one thread so as not to slow training.
	devices *device.Pool
	// ctx is the context of cache loads. They outlive the request that started them, because other requests share them.
	ctx    context.Context
	cancel context.CancelFunc

	studies      ttlCache[studySnapshot]
	index        ttlCache[inventory.Index]
	apiResponses ttlCache[responseBody]
	reports      ttlCache[responseBody]
	// traces maps job keys to the figure.LossTrace of their heartbeats. A trace is replaced, never modified.
	traces sync.Map
}

// Listen starts a dashboard. It reads nothing from the store or Temporal before the first request.
func Listen(options Options) (*Dashboard, error) {
	listener, err := net.Listen("tcp", options.Address)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(options.Address)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	d := &Dashboard{
		URL:   "http://" + net.JoinHostPort(getAdvertisedHost(host), port) + "/",
		store: options.Store, temporal: &temporalConnection{TemporalOptions: options.Temporal}, log: options.Log,
		devices: device.NewPool("cpu", 1),
	}
	d.studies.extraTTL = studySnapshot.getExtraTTL
	d.index.extraTTL = getIndexExtraTTL
	d.apiResponses.extraTTL = responseBody.getExtraTTL
	d.reports.extraTTL = responseBody.getExtraTTL
	d.ctx, d.cancel = context.WithCancel(context.Background())
	d.server = &http.Server{
		Handler:           accessMiddleware{host: host, port: port, token: options.Token, next: d.newRouter()},
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, ErrorLog: zap.NewStdLog(options.Log),
		DisableGeneralOptionsHandler: true,
	}
	go func() { _ = d.server.Serve(listener) }() // It ends when the server is closed.
	return d, nil
}

// getAdvertisedHost returns the host for the dashboard's URL: host, or the machine's name if host is a wildcard address.
func getAdvertisedHost(host string) string {
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		return host
	}
	hostname, _ := os.Hostname()
	return cmp.Or(hostname, "localhost")
}

// Close stops the dashboard at once.
func (d *Dashboard) Close() {
	d.cancel()
	_ = d.server.Close() // It fails only if the listener is closed already.
	d.temporal.close()
	d.devices.Close()
}

func (d *Dashboard) newRouter() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, web, "web/index.html") })
	mux.Handle("/web/", http.FileServerFS(web))
	mux.HandleFunc("/page.js", newTextHandler(html.GetScript, "text/javascript; charset=utf-8"))
	mux.HandleFunc("/page.css", newTextHandler(html.GetStyleSheet, "text/css; charset=utf-8"))
	mux.HandleFunc("/favicon.ico", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.HandleFunc("/report", d.serveReport)
	mux.Handle("/api/studies", d.newJSONHandler(d.listStudies))
	mux.Handle("/api/progress", d.newJSONHandler(d.withStudy(d.getProgress)))
	mux.Handle("/api/results", d.newJSONHandler(d.withStudy(getResults)))
	mux.Handle("/api/curves", d.newJSONHandler(d.withStudy(d.getCurves)))
	mux.Handle("/api/queues", d.newJSONHandler(d.getQueues))
	mux.Handle("/api/artifacts", d.newJSONHandler(d.searchArtifacts))
	mux.Handle("/api/artifact", d.newJSONHandler(d.getArtifact))
	mux.HandleFunc("/workflows", d.temporal.redirectToWorkflows)
	mux.HandleFunc(uiPath+"/", d.temporal.serveUI)
	return mux
}
