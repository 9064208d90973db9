package activities

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows"
	"github.com/isosweep/isosweep/workflows/protocol"
)

func TestDownload_RetriesWithinLimit(t *testing.T) {
	weights := step.Step{Kind: "weights", Version: catalog.GetStepVersion("weights", ""),
		Params: param.Values{"network": "vgg16", catalog.WeightsParam: "hf:a/b"}}
	pinned, _ := catalog.ParseHubReference("hf:timm/vgg16.tv_in1k")
	defaultWeights := step.Step{Kind: "weights", Version: weights.Version, Files: map[string]string{catalog.WeightsParam: pinned.SHA256}}
	images := map[string]string{catalog.TestImages: catalog.Datasets()["mnist"].Files[catalog.TestImages].SHA256}
	data := step.Step{Kind: catalog.DataKind, Version: catalog.GetStepVersion(catalog.DataKind, ""), Files: images}
	for name, c := range map[string]struct {
		step                                    step.Step
		failureCount, finalStatus, requestCount int
		expected                                string
	}{
		"hub returns 404":         {weights, 0, http.StatusNotFound, 1, "weights: FILE.safetensors"},
		"hub recovers":            {weights, 2, http.StatusOK, 3, "not a safetensors file"}, // The file has arrived.
		"hub stays unavailable":   {weights, 0, http.StatusServiceUnavailable, datasets.MaxFailedDownloads, "weights: FILE.safetensors"},
		"default weights changed": {defaultWeights, 0, http.StatusOK, 2, "isosweep expects " + pinned.SHA256},
		"mirror returns 404":      {data, 0, http.StatusNotFound, 1, "path: DIRECTORY"},
		"mirror recovers":         {data, 2, http.StatusOK, 3, "which is not gzip"},
		"mirror keeps throttling": {data, 0, http.StatusTooManyRequests, datasets.MaxFailedDownloads, "path: DIRECTORY"},
	} {
		var requestCount atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if int(requestCount.Add(1)) <= c.failureCount {
				w.WriteHeader(http.StatusBadGateway)
			} else {
				w.WriteHeader(c.finalStatus)
			}
			_, _ = w.Write([]byte("a page of some text"))
		}))
		t.Cleanup(server.Close)
		f := newFixture(t)
		f.Hub.Endpoint, f.Mirrors = server.URL, []string{server.URL}
		env := f.NewTestWorkflowEnvironment()
		f.Register(env)
		env.ExecuteWorkflow(workflows.Job, step.Job{Key: c.step.Key(), Steps: []step.Step{c.step}}, protocol.Route{})
		if actual, err := int(requestCount.Load()), env.GetWorkflowError(); actual != c.requestCount ||
			!strings.Contains(fmt.Sprint(err), c.expected) {
			t.Errorf("%s: actual %d requests and %v, expected %d and %q", name, actual, err, c.requestCount, c.expected)
		}
	}
}

func TestWeightsActivity_ResumesDownloadAcrossAttempts(t *testing.T) {
	content := strings.Repeat("0123456789", 5)
	var requestCount, sentBytes atomic.Int64
	// Each chunk of 10 bytes is followed by a broken connection, and then by an error that ends the attempt.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requestCount.Add(1)%2 == 0 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		response := httptest.NewRecorder()
		response.Header().Set("ETag", `"v1"`)
		http.ServeContent(response, r, "", time.Time{}, strings.NewReader(content))
		maps.Copy(w.Header(), response.Header())
		w.WriteHeader(response.Code)
		n, _ := w.Write(response.Body.Bytes()[:10])
		sentBytes.Add(int64(n))
	}))
	defer server.Close()
	f := newFixture(t)
	f.Hub.Endpoint, f.Downloader.Directory = server.URL, t.TempDir()
	weights := step.Step{Kind: "weights", Version: catalog.GetStepVersion("weights", ""),
		Params: param.Values{"network": "vgg16", catalog.WeightsParam: "hf:a/b"}}
	env := f.NewTestWorkflowEnvironment()
	f.Register(env)
	env.ExecuteWorkflow(workflows.Job, step.Job{Key: weights.Key(), Steps: []step.Step{weights}}, protocol.Route{})
	if err := env.GetWorkflowError(); !strings.Contains(fmt.Sprint(err), "not a safetensors file") || int(sentBytes.Load()) != len(content) {
		t.Errorf("actual %v after %d bytes, expected the whole file to arrive in %d", err, sentBytes.Load(), len(content))
	}
}
