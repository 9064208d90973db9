package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/internal/testutil/browser"
)

const (
	dashboardToken = "sesame-4f1c"
	viewportWidth  = 1200
)

// waitForDashboardURL waits until the process prints its dashboard URL, and returns it without the token.
func (p *process) waitForDashboardURL() string {
	p.t.Helper()
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(p.waitForStderr("Dashboard: ").stderr.String())
	require.NotEmpty(p.t, address)
	return address
}

// httpGet requests address with dashboardToken and returns the status line and the body, separated by a space.
func httpGet(t *testing.T, address string) string {
	t.Helper()
	request := Must(http.NewRequest(http.MethodGet, address, nil))
	request.Header.Set("Authorization", "Bearer "+dashboardToken)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.Status + " " + string(Must(io.ReadAll(response.Body)))
}

func waitForResponseText(t *testing.T, address, text string) {
	t.Helper()
	WaitUntil(t, text+" at "+address, func() bool { return strings.Contains(httpGet(t, address), text) })
}

func assertNoErrorsOrForeignRequests(t *testing.T, tab *browser.Tab, address string) {
	t.Helper()
	foreign := slices.DeleteFunc(tab.Requests(), func(r string) bool { return strings.HasPrefix(r, address) })
	assert.Empty(t, tab.Errors())
	assert.Empty(t, foreign, "requests to other origins")
}

func TestDashboard_FollowsRunningStudy(t *testing.T) {
	t.Parallel()
	const markup = "</script><b>"
	chromium := browser.Start(t)
	env := newTestEnv(t)
	table := "id,x,y,z,class\n"
	for i := range 60 {
		table += fmt.Sprintf("r%d,%d,%d,%d,%s%d\n", i, i*7%23, i*i%17, i%5, markup, i%2)
	}
	env.writeFile("<b>.csv", table)
	env.writeFile("pairs.csv", "a,b,link\n"+markup+",r1,must\n")
	// No checkpoint is written within the test, so progress can only come from heartbeats.
	run := env.startStudy("s", "dataset: {path: <b>.csv, label: class, id: id}\nmethods: [{model: pca}, {model: itml, pairs: pairs.csv}, "+
		"{model: ae, network: {widths: [8]}, train: {epochs: 100000, batch: 2}}]", "--checkpoint-interval=1h")
	address := run.waitForDashboardURL()
	tab := chromium.Open(address+"?token="+dashboardToken, viewportWidth)
	// The file name, the class names and a failure message contain a <b> tag, which every page must escape.
	waitForText := func(selector, text string) {
		t.Helper()
		WaitUntil(t, text+" in "+selector, func() bool { return strings.Contains(tab.Text(selector), text) })
		assert.Equal(t, 0, tab.Count("b"), "elements created from unescaped input")
	}
	waitForText(".studies", "<b>.csv")
	tab.Click(".studies a")
	waitForText("#running", "step ")
	const canvasExpression = `document.querySelector("#running canvas").toDataURL()`
	tab.ScrollToPoint("#running canvas", 0, 0)
	progress := tab.Text("#running .tally")
	curve := browser.Eval[string](tab, canvasExpression)
	WaitUntil(t, "progress and its curve to change", func() bool {
		return tab.Text("#running .tally") != progress && browser.Eval[string](tab, canvasExpression) != curve
	})
	waitForText(".progress", " left")
	waitForText("#failures", `no row has the id "`+markup+`"`)
	waitForText("#results .winner", "pca")
	tab.WaitForExpression(`document.querySelector('#jobs .node [data-state="running"]')`)

	tab.Click(`nav a[href="#queues"]`)
	waitForText(".workers", fmt.Sprint(run.cmd.Process.Pid))
	tab.Click(`nav a[href="#artifacts"]`)
	waitForText(".artifacts", "<b>.csv")
	tab.Click(".artifacts a")
	waitForText("main", "score of pca")
	waitForText("section:nth-of-type(1)", "<b>.csv")

	assertContainsAll(t, httpGet(t, address+"report?study=s"), "200 OK", "isosweep report")
	assertContainsAll(t, httpGet(t, address+"temporal/api/v1/settings"), `"DisableWriteActions":true`,
		`"DisableNewsFetch":true`, `"NotifyOnNewVersion":false`)
	assertNoErrorsOrForeignRequests(t, tab, address)

	run.sendSignal(syscall.SIGINT)
	assert.NotContains(t, run.waitForExit(exitInterrupted).stderr.String()+run.stdout.String(), dashboardToken, "the token in the output")
	waitForText("#problems", "The dashboard does not answer")
}

func TestServe_TakesOverKilledRunAndFinishesStudy(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	// serve must not resume this study.
	cancelled := env.startStudy("cancelled", longTraining+"methods: [{model: ae}]")
	waitForResponseText(t, cancelled.waitForDashboardURL()+"api/studies", `"state":"running"`)
	env.runCommand("cancel", "cancelled")
	cancelled.waitForExit(exitInterrupted)

	// The run is slow because it writes a checkpoint after every optimizer step. serve does not, so it finishes quickly.
	const study = tinyNetwork + "train: {epochs: 400, batch: 50}\nmethods: [{model: irae}]"
	killedRun := env.startStudy("s", study, checkpointEveryStep)
	// A checkpoint's name contains the total number of optimizer steps, which distinguishes it from the cancelled study's.
	checkpointPattern := fmt.Sprintf("home/store/checkpoints/*/*-%010d-*", 400*stepsPerEpoch)
	WaitUntil(t, "a checkpoint", func() bool { return len(env.glob(checkpointPattern)) > 0 })
	killedRun.sendSignal(syscall.SIGSTOP)
	serve := env.startCommand("serve", "--log-level=info").waitForStderr("this one takes over")
	address := serve.waitForDashboardURL()
	killedRun.kill()
	serve.waitForStderr("Resuming s: 0 of 1 trials done").waitForStderr("Serving").waitForStderr("resumed")
	waitForResponseText(t, address+"api/progress?study=s", `"state":"done"`)
	assert.Equal(t, 1, strings.Count(serve.stderr.String(), "Resuming"), "studies resumed")
	cachedRun := env.runStudy("s", study)
	assert.True(t, cachedRun.parseTrials()[0].Cached)
	assert.NotContains(t, cachedRun.stderr.String(), "Dashboard")

	// A second run uses serve's Temporal server, and continues although its dashboard port is in use.
	secondRun := env.runStudy("second", pcaStudy, "--dashboard-address", Must(url.Parse(address)).Host)
	assertContainsAll(t, secondRun.stderr.String(), "warning: the dashboard cannot start", "shares its slots")
	assert.Equal(t, 2, serve.countStartedSteps("fit"), "serve runs the fits of both studies")
	assert.Equal(t, 0, secondRun.countStartedSteps("fit"), "fits by the second run")

	// The Temporal UI now reads from the server that serve started.
	workflowURL := address + "temporal/api/v1/namespaces/default/workflows/study%2Fsecond@" + env.readStoreID()
	assert.Contains(t, httpGet(t, workflowURL), "WORKFLOW_EXECUTION_STATUS_COMPLETED")
	serve.sendSignal(syscall.SIGINT)
	assert.Empty(t, serve.waitForExit(exitInterrupted).stdout.String(), "standard output")
}

func TestServe_ShowsBacklogAndRunsNoStepsWithExternalTemporal(t *testing.T) {
	t.Parallel()
	temporal := StartTemporal(t)
	env := newTestEnv(t)
	env.configure("TEMPORAL_ADDRESS", temporal.Address)
	address := env.startCommand("serve").waitForDashboardURL()
	env.startStudy("s", shortTraining+"methods: [{model: ae}]", "--dashboard-address=off")
	waitForResponseText(t, address+"api/queues", `"pollers":0,"backlog":1,`)
	assertContainsAll(t, httpGet(t, address+"api/queues"), `"waits":"a worker: start`, `"workers":[]`)

	chromium := browser.Start(t)
	chromium.Open(address+"?token="+dashboardToken, viewportWidth) // It sets the cookie.
	tab := chromium.Open(address+"workflows", viewportWidth)
	tab.WaitForExpression(`document.body.innerText.includes("study/s")`)
	assertNoErrorsOrForeignRequests(t, tab, address)

	temporal.Kill()
	waitForResponseText(t, address+"api/studies", "Temporal cannot be reached")
}
