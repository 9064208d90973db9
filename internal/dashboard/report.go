package dashboard

import (
	"errors"
	"net/http"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/internal/report/html"
)

// getResults returns the same results table, job graph and figures of scores as the report.
func getResults(s studySnapshot) (any, error) {
	described := html.DescribeStudy(s.Status)
	return map[string]any{"table": described.Table, "graph": described.Graph, "figures": figure.BuildScoreFigures(s.Status)}, nil
}

// serveReport renders the current HTML report of the study that the query names.
func (d *Dashboard) serveReport(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("study")
	body, err := d.reports.get(name, func(responseBody) (responseBody, error) {
		s, err := d.getStudy(name)
		if err != nil {
			return responseBody{}, err
		}
		figures, err := figure.Build(d.ctx, d.store, s.Status, figure.Options{CurveCache: s.curves, DevicePool: d.devices})
		if err != nil {
			return responseBody{}, err
		}
		page, err := html.RenderReport(s.Status, figures)
		return newResponseBody(page), err
	})
	if err != nil {
		status := http.StatusServiceUnavailable
		if _, isUnknownStudy := errors.AsType[config.InputError](err); isUnknownStudy {
			status = http.StatusNotFound
		}
		http.Error(w, d.toPublicMessage(err), status)
		return
	}
	w.Header().Set("Content-Security-Policy", html.GetContentSecurityPolicy()+"; frame-ancestors 'none'")
	body.serve(w, r, "text/html; charset=utf-8")
}
