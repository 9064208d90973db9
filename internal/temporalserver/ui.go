package temporalserver

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server/api"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/rpc"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

// uiPolicyFormat is the UI's content security policy, with %s for the digest of the page's only inline script. The UI also
// uses inline styles.
const uiPolicyFormat = "default-src 'self'; script-src 'self' 'sha256-%s'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"manifest-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// NewUI returns Temporal's web UI for the server that options describe, to be served under path, such as "/temporal".
// It handles only GET, connects only to that server, and has no listener or access control of its own.
//
// It is assembled from the ui-server module's handlers, because that module's own server needs a separate port, checks the
// internet for new releases, and omits its content security policy under a path prefix.
func NewUI(path string, options client.Options) (http.Handler, io.Closer, error) {
	files, err := ui.Assets()
	if err != nil {
		return nil, nil, err
	}
	files, err = fs.Sub(files, "local")
	if err != nil {
		return nil, nil, err
	}
	indexHandler, err := newIndexHandler(files, path)
	if err != nil {
		return nil, nil, err
	}
	configProvider, err := config.NewConfigProviderWithRefresh(&config.Config{
		TemporalGRPCAddress: options.HostPort, DefaultNamespace: options.Namespace, DisableWriteActions: true, DisableNewsFetch: true,
	})
	if err != nil {
		return nil, nil, err
	}
	connection, err := rpc.Dial(options.HostPort, options.ConnectionOptions.TLS)
	if err != nil {
		return nil, nil, err
	}
	apiRouter := echo.New()
	apiRouter.Logger.SetOutput(io.Discard) // It would write to standard output.
	apiRouter.GET("/api/v1/settings", api.GetSettings(configProvider))
	apiRouter.GET("/api/v1/ui-extensions", api.GetUIExtensions(configProvider, nil))
	workflowService := workflowservice.NewWorkflowServiceClient(connection)
	apiRouter.GET("/api/v1"+api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowService))
	apiRouter.GET("/api/v1/*", api.TemporalAPIHandler(configProvider, nil, connection))

	mux := http.NewServeMux()
	mux.Handle("GET /api/", apiRouter)
	mux.HandleFunc("GET /_app/", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/_app/immutable/") { // These hundreds of files have content hashes in their names.
			w.Header().Set("Cache-Control", "private, max-age=86400")
		}
		http.FileServerFS(files).ServeHTTP(w, r)
	})
	mux.Handle("GET /", indexHandler)
	return http.StripPrefix(path, mux), connection, nil
}

// newIndexHandler returns the handler for the UI's single page, with its URLs prefixed by path.
func newIndexHandler(files fs.FS, path string) (http.HandlerFunc, error) {
	original, err := fs.ReadFile(files, "index.html")
	if err != nil {
		return nil, err
	}
	// The page's own policy has the digest of the unmodified script, so it is disabled and replaced by a header.
	page := strings.NewReplacer(`base: ""`, `base: "`+path+`"`, `"/_app/`, `"`+path+`/_app/`,
		`http-equiv="content-security-policy"`, `name="replaced-policy"`).Replace(string(original))
	_, script, _ := strings.Cut(page, "<script>")
	script, _, _ = strings.Cut(script, "</script>")
	digest := sha256.Sum256([]byte(script))
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", fmt.Sprintf(uiPolicyFormat, base64.StdEncoding.EncodeToString(digest[:])))
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, page) // The client may have disconnected.
	}, nil
}
