package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap/zaptest"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/internal/report/figure"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// failingBackend fails to list objects while isDown is set.
type failingBackend struct {
	artifacts.Backend
	isDown atomic.Bool
}

func (b *failingBackend) List(ctx context.Context, prefix string) ([]string, error) {
	if b.isDown.Load() {
		return nil, errors.New("no route to secret-endpoint")
	}
	return b.Backend.List(ctx, prefix)
}

// testServer is a dashboard on a copy of a store with the finished study "old", which has ae, and irae with a GMM.
type testServer struct {
	*Dashboard
	t              *testing.T
	storeDirectory string
	backend        *failingBackend
}

func newTestServer(t *testing.T, options Options) *testServer {
	s := &testServer{t: t, storeDirectory: t.TempDir()}
	require.NoError(t, os.CopyFS(s.storeDirectory, os.DirFS("../../cmd/isosweep/testdata/format1/store")))
	s.backend = &failingBackend{Backend: Must(artifacts.OpenDir(s.storeDirectory))}
	options.Address = "127.0.0.1:0"
	options.Log = zaptest.NewLogger(t)
	options.Store = Must(artifacts.Open(t.Context(), s.backend))
	if options.Temporal.FindServer == nil {
		options.Temporal.FindServer = func() TemporalServer { return nil }
	}
	s.Dashboard = Must(Listen(options))
	t.Cleanup(s.Close)
	return s
}

type response struct {
	status int
	header http.Header
	text   string
}

// sendRequest sends a request with headers given as name, value pairs. It follows no redirect.
func (s *testServer) sendRequest(method, path string, headers ...string) response {
	r := Must(http.NewRequest(method, s.URL+path, nil))
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	r.Host = r.Header.Get("Host")
	reply, err := http.DefaultTransport.RoundTrip(r)
	require.NoError(s.t, err)
	defer reply.Body.Close()
	return response{reply.StatusCode, reply.Header, string(Must(io.ReadAll(reply.Body)))}
}

func getJSON[T any](s *testServer, path string) (data T, problems []string) {
	document := apiResponse{Data: &data}
	reply := s.sendRequest("GET", "api/"+path)
	require.NoError(s.t, json.Unmarshal([]byte(reply.text), &document), "%s: %+v", path, reply)
	return data, document.Problems
}

func listSortedKinds(page artifactPage) (kinds []string) {
	for _, artifact := range page.Rows {
		kinds = append(kinds, artifact.Kind)
	}
	slices.Sort(kinds)
	return kinds
}

func TestArtifactAPI_ReturnsLineageTagsAndStudies(t *testing.T) {
	s := newTestServer(t, Options{})
	client := &starter.Client{Store: s.store}
	run := Must(client.Open(t.Context(), "old"))
	trials := Must(run.Status(t.Context())).Results().Trials
	iraeTrial := trials[slices.IndexFunc(trials, func(t starter.Trial) bool { return t.Model == "irae" })]
	const moveExistingTag = false
	Must(client.Tag(t.Context(), iraeTrial.ID, "best", moveExistingTag))
	// Each case lists the kinds of the matches, and of the first match's ancestors and descendants.
	for _, c := range []struct {
		query                           string
		matches, ancestors, descendants []string
	}{
		{query: "best", matches: []string{"score"}, ancestors: []string{"data", "fit", "gmm"}},
		{query: iraeTrial.Digest[:10], matches: []string{"fit"}, ancestors: []string{"data", "gmm"}, descendants: []string{"score"}},
		{query: "GMM old", matches: []string{"gmm"}, ancestors: []string{"data"}, descendants: []string{"fit", "score"}},
		{query: "data", matches: []string{"data"}, descendants: []string{"fit", "fit", "gmm", "score", "score"}},
	} {
		matches, _ := getJSON[artifactPage](s, "artifacts?q="+url.QueryEscape(c.query))
		view, _ := getJSON[struct {
			Studies     []string
			Ancestors   artifactPage `json:"up"`
			Descendants artifactPage `json:"down"`
		}](s, "artifact?key="+matches.Rows[0].Key)
		assert.Equal(t, c.matches, listSortedKinds(matches), c.query)
		assert.Equal(t, c.ancestors, listSortedKinds(view.Ancestors), c.query)
		assert.Equal(t, c.descendants, listSortedKinds(view.Descendants), c.query)
		assert.Equal(t, []string{"old"}, view.Studies, c.query)
	}
}

func TestSearchArtifacts_ClampsOffset(t *testing.T) {
	s := newTestServer(t, Options{})
	const artifactCount = 6 // data, gmm, and a fit and a score for each of two trials.
	for offset, expectedRowCount := range map[string]int{
		"": artifactCount, "4": artifactCount - 4, "99": 0, "-1": artifactCount, "x": artifactCount,
	} {
		page, _ := getJSON[artifactPage](s, "artifacts?from="+offset)
		assert.Len(t, page.Rows, expectedRowCount, "rows from offset %q", offset)
	}
}

func TestAPI_ReportsUnavailableServicesWithoutAddresses(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, Options{Temporal: newFakeUIOptions(new(atomic.Int32))}) // Nothing listens at its server's address.
	studies, problems := getJSON[[]studySummary](s, "studies")
	assert.Equal(t, map[starter.State]int{starter.Done: 2}, studies[0].Counts)
	assert.Equal(t, []string{temporalUnavailableMessage}, problems)
	s.backend.isDown.Store(true)
	_, problems = getJSON[artifactPage](s, "artifacts")
	assert.Equal(t, []string{storeUnavailableMessage, temporalUnavailableMessage}, problems)
}

func TestListStudies_ContinuesAfterCorruptStudy(t *testing.T) {
	s := newTestServer(t, Options{})
	require.NoError(t, s.backend.Put(t.Context(), "studies/truncated/submissions/000001.json", []byte("{")))
	studies, _ := getJSON[[]studySummary](s, "studies")
	require.Len(t, studies, 2)
	assert.Equal(t, "done", studies[0].State)
	assert.Equal(t, "damaged", studies[1].State)
}

func TestAPI_ReportsUnknownStudy(t *testing.T) {
	s := newTestServer(t, Options{})
	_, problems := getJSON[any](s, "progress?study=unknown")
	assert.Contains(t, problems[0], `no study "unknown"`)
}

func TestAPI_ReturnsNotModifiedForMatchingETag(t *testing.T) {
	s := newTestServer(t, Options{})
	tag := s.sendRequest("GET", "api/studies").header.Get("ETag")
	assert.Equal(t, http.StatusNotModified, s.sendRequest("GET", "api/studies", "If-None-Match", tag).status, "status")
}

func TestTTLCache_SharesLoadsAndScalesTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The cached value counts the loads, and load n is valid for n seconds plus minTTL.
		cache := ttlCache[int]{extraTTL: func(n int) time.Duration { return time.Duration(n) * time.Second }}
		increment := func(previous int) (int, error) { return previous + 1, nil }
		getLoadCount := func() int { return Must(cache.get(singleCacheKey, increment)) }
		var clients sync.WaitGroup
		for range 20 {
			clients.Go(func() { assert.Equal(t, 1, getLoadCount(), "loads for 20 clients") })
		}
		clients.Wait()
		// Load 1 expires at 1.4 s, so load 2 happens at 2 s and expires at 4.4 s.
		for second, expected := range []int{1, 2, 2, 2, 3} {
			time.Sleep(time.Second)
			assert.Equal(t, expected, getLoadCount(), "loads after %d s", second+1)
		}
	})
}

func TestExtendTrace_BoundsLengthAndRewindsToCheckpoint(t *testing.T) {
	var trace figure.LossTrace
	const stepCount = 10 * maxTracePoints
	for i := range stepCount {
		trace = extendTrace(trace, protocol.Progress{Step: i + 1, Total: stepCount})
	}
	require.Len(t, trace.Steps, maxTracePoints+1)
	assert.Equal(t, float32(stepCount), trace.Steps[maxTracePoints])

	// The trace keeps every tenth optimizer step: 1, 11, 21, 31 and so on. Resuming at step 25 drops the later points.
	rewound := extendTrace(trace, protocol.Progress{Step: 25, Total: stepCount, Loss: 7})
	assert.Equal(t, figure.LossTrace{Steps: figure.Floats{1, 11, 21, 25}, Losses: figure.Floats{0, 0, 0, 7}}, rewound)
	assert.Equal(t, float32(31), trace.Steps[3], "the original trace must not change")
}

func TestSelectCurveTrials_PrefersRunningSelectedAndLatest(t *testing.T) {
	// Trial i has job i, and finished at second i.
	const trialCount, runningTrial, selectedTrial = 100, 3, 7
	s := studySnapshot{Plan: &step.Plan{}}
	for i := range trialCount {
		s.Plan.Trials = append(s.Plan.Trials, step.Trial{Job: i})
		s.trials = append(s.trials, starter.Trial{State: starter.Done, Selected: i == selectedTrial})
		manifest := artifacts.Manifest{Finished: time.Unix(int64(i), 0)}
		s.Jobs = append(s.Jobs, starter.JobStatus{Manifests: jobstate.Manifests{{Kind: catalog.FitKind, Manifest: manifest}}})
	}
	s.trials[runningTrial].State = starter.Running
	s.Jobs[runningTrial].Manifests = nil
	expected := []step.Trial{{Job: runningTrial}, {Job: selectedTrial}}
	latestCount := maxCurveTrials - len(expected)
	expected = append(expected, s.Plan.Trials[trialCount-latestCount:]...)
	assert.Equal(t, expected, selectCurveTrials(s))
}
