package dashboard

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/client"

	"github.com/isosweep/isosweep/config/settings"
	"github.com/isosweep/isosweep/internal/temporalclient"
	. "github.com/isosweep/isosweep/internal/testutil"
)

const token = "sesame-4f1c"

// endpointPaths has one path for each kind of response.
var endpointPaths = []string{"", "web/dashboard.js", "api/studies", "api/progress?study=old", "report?study=old", "temporal/namespaces"}

// newFakeUIOptions returns options whose web UI counts its starts, and echoes the credentials that reach it.
func newFakeUIOptions(startCount *atomic.Int32) TemporalOptions {
	server := temporalclient.Endpoint{Settings: settings.Temporal{TemporalAddress: FindFreeAddress()}}
	echoCredentials := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("Cookie"))
	})
	return TemporalOptions{
		FindServer: func() TemporalServer { return server },
		NewUI: func(string, client.Options) (http.Handler, io.Closer, error) {
			startCount.Add(1)
			return echoCredentials, io.NopCloser(nil), nil
		},
	}
}

func TestAccessMiddleware_AllowsOnlyReadsFromLoopbackHosts(t *testing.T) {
	t.Parallel()
	var startCount atomic.Int32
	s := newTestServer(t, Options{Temporal: newFakeUIOptions(&startCount)})
	for _, path := range endpointPaths {
		assert.Zero(t, startCount.Load(), "starts of Temporal's UI before /%s", path)
		for method, expected := range map[string]int{
			"GET":     http.StatusOK,
			"HEAD":    http.StatusOK,
			"POST":    http.StatusMethodNotAllowed,
			"PUT":     http.StatusMethodNotAllowed,
			"PATCH":   http.StatusMethodNotAllowed,
			"DELETE":  http.StatusMethodNotAllowed,
			"OPTIONS": http.StatusMethodNotAllowed,
		} {
			actual := s.sendRequest(method, path, "Origin", "http://other.test")
			assert.Equal(t, expected, actual.status, method+" /"+path)
			assert.Equal(t, "nosniff", actual.header.Get("X-Content-Type-Options"))
			assert.Empty(t, actual.header.Get("Access-Control-Allow-Origin"))
			assert.Contains(t, actual.header.Get("Content-Security-Policy"), "default-src 'none'")
			assert.Contains(t, actual.header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
			assert.NotContains(t, actual.text, s.storeDirectory, "/"+path)
		}
		for host, expected := range map[string]int{
			"localhost:1234":          http.StatusOK,
			"[::1]:80":                http.StatusOK,
			"other.test":              http.StatusForbidden,
			"localhost.other.test:80": http.StatusForbidden,
			"127.0.0.1.other.test":    http.StatusForbidden,
		} {
			assert.Equal(t, expected, s.sendRequest("GET", path, "Host", host).status, host+"/"+path)
		}
	}
	assert.Equal(t, int32(1), startCount.Load(), "starts of Temporal's UI")
}

func TestAccessMiddleware_RequiresTokenOnEveryPath(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, Options{Token: token, Temporal: newFakeUIOptions(new(atomic.Int32))})
	assert.Equal(t, http.StatusUnauthorized, s.sendRequest("GET", "?token=sesame").status, "a wrong token")
	// The path "//other.test/" would be another site if the redirect kept it.
	login := s.sendRequest("GET", "/other.test/?token="+token)
	cookie := Must(http.ParseSetCookie(login.header.Get("Set-Cookie")))
	assert.Equal(t, http.StatusSeeOther, login.status)
	assert.Equal(t, "/", login.header.Get("Location"))
	assert.True(t, cookie.HttpOnly)
	assert.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
	assert.NotContains(t, fmt.Sprint(login, s.URL), token)
	for _, path := range endpointPaths {
		for header, expected := range map[[2]string]int{
			{"Accept", "*/*"}:                            http.StatusUnauthorized,
			{"Authorization", "Bearer "}:                 http.StatusUnauthorized,
			{"Authorization", "Bearer " + token + "x"}:   http.StatusUnauthorized,
			{"Cookie", cookie.Name + "=x"}:               http.StatusUnauthorized,
			{"Authorization", "Bearer " + token}:         http.StatusOK,
			{"Cookie", cookie.Name + "=" + cookie.Value}: http.StatusOK,
		} {
			actual := s.sendRequest("GET", path, header[:]...)
			assert.Equal(t, expected, actual.status, fmt.Sprint("/", path, header))
			assert.NotContains(t, fmt.Sprint(actual), token, "/"+path)
			assert.NotContains(t, actual.text, cookie.Value, "/"+path)
		}
	}
}

// The middleware is called directly, so nothing listens on a non-loopback address.
func TestAccessMiddleware_AllowsOnlyOwnHostNamesBeyondLoopback(t *testing.T) {
	emptyHandler := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	middleware := accessMiddleware{host: "lab.test", port: "80", token: token, next: emptyHandler}
	for host, expected := range map[string]int{
		"LAB.test":          http.StatusOK,
		Must(os.Hostname()): http.StatusOK,
		"192.0.2.1:80":      http.StatusOK,
		"localhost":         http.StatusOK,
		"other.test":        http.StatusForbidden,
		"":                  http.StatusForbidden,
	} {
		r := httptest.NewRequest("GET", "/", nil)
		r.Host = host
		r.Header.Set("Authorization", "Bearer "+token)
		w := httptest.NewRecorder()
		middleware.ServeHTTP(w, r)
		assert.Equal(t, expected, w.Code, host)
	}
}

func TestRedirectToWorkflows_UsesConfiguredOrEmbeddedUI(t *testing.T) {
	for expectedPrefix, uiURL := range map[string]*url.URL{
		"/temporal":         nil, // No UI is configured, so the embedded UI is used.
		"https://ui.test/t": {Scheme: "https", Host: "ui.test", Path: "/t/"},
	} {
		s := newTestServer(t, Options{Temporal: TemporalOptions{Namespace: "team", URL: uiURL}})
		location := s.sendRequest("GET", "workflows?id=study/old").header.Get("Location")
		assert.Equal(t, expectedPrefix+"/namespaces/team/workflows/study%2Fold", location)
	}
}
