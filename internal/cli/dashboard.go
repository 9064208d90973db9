package cli

import (
	"net/url"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/dashboard"
	"github.com/isosweep/isosweep/internal/home"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/internal/temporalserver"
)

// addDashboardFlag adds --dashboard-address. The token has no flag, since other users could read it in the process list.
func addDashboardFlag(cmd *cobra.Command) {
	cmd.Flags().String("dashboard-address", "", "`host:port` for the dashboard, or off (default: a free port on loopback)")
}

// startDashboard starts the dashboard and prints its URL. It returns nil if the dashboard is turned off.
func (a *app) startDashboard(store *artifacts.Store) (*dashboard.Dashboard, error) {
	s := a.settings
	if s.DashboardAddress == "" {
		return nil, nil
	}
	token := s.DashboardToken
	if token == "" {
		var err error
		token, err = home.LoadDashboardToken(s.Home)
		if err != nil {
			return nil, config.BadInput("the dashboard cannot start (%w); set ISOSWEEP_DASHBOARD_TOKEN, or give --dashboard-address off", err)
		}
	}
	d, err := dashboard.Listen(dashboard.Options{
		Address: s.DashboardAddress, Token: token, Store: store, Temporal: a.newTemporalOptions(), Log: a.log.Named("dashboard"),
	})
	if err != nil {
		return nil, config.BadInput("the dashboard cannot start (%w); give --dashboard-address another port, or 0 for a free one", err)
	}
	if s.DashboardToken != "" {
		a.console.printf("Dashboard: %s (the first time, add ?token= and your token)", d.URL)
	} else {
		a.console.printf("Dashboard: %s?token=%s", d.URL, url.QueryEscape(string(token)))
	}
	return d, nil
}

// newTemporalOptions tells the dashboard how to reach the external server, or the embedded server of any process.
func (a *app) newTemporalOptions() dashboard.TemporalOptions {
	s := a.settings.Temporal
	if a.usesEmbeddedServer() {
		findServer := func() dashboard.TemporalServer {
			endpoint := temporalserver.FindEndpoint(a.getServerDirectory())
			if endpoint.Address == "" {
				return nil
			}
			return endpoint
		}
		return dashboard.TemporalOptions{Namespace: temporalserver.Namespace, NewUI: temporalserver.NewUI, FindServer: findServer}
	}
	options := dashboard.TemporalOptions{
		Namespace: s.TemporalNamespace, URL: s.TemporalUI,
		FindServer: func() dashboard.TemporalServer { return temporalclient.Endpoint{Settings: s} },
	}
	// The dashboard's users must not use this machine's credentials for a team's server.
	if !s.TemporalTLS && s.TemporalAPIKey == "" {
		options.NewUI = temporalserver.NewUI
	}
	return options
}
