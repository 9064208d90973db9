package main

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/isosweep/isosweep/internal/jobstate"
	. "github.com/isosweep/isosweep/internal/testutil"
)

var largeTrialCount = flag.Int("trials", 900,
	"trial count of the large study; the default is just enough for its workflow to continue as new")

// latestRun is the run ID that selects the latest run of a Temporal workflow.
const latestRun = ""

// formatSeedList returns the YAML list [1, 2, ..., n].
func formatSeedList(n int) string {
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	return "[" + strings.Join(numbers, ", ") + "]"
}

// measureHistory follows the continue-as-new chain of a workflow from runID, and returns the size of its largest event
// in bytes and the number of runs.
func measureHistory(t *testing.T, temporal client.Client, workflowID, runID string) (maxEventBytes, runCount int) {
	const isLongPoll = false
	for runID != "" {
		runCount++
		events := temporal.GetWorkflowHistory(t.Context(), workflowID, runID, isLongPoll, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			event := Must(events.Next())
			maxEventBytes = max(maxEventBytes, event.Size())
			runID = event.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
		}
	}
	return maxEventBytes, runCount
}

func TestLargeStudy_KeepsPayloadsSmallAndStarvesNoOtherStudy(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.configure("DASHBOARD_ADDRESS", "off")
	serve := env.startCommand("serve", "--slots=1", "--log-level=info").waitForStderr("Serving")
	const tinyTrialKeys = "dataset: {name: mnist, path: data, limit: 20}\nnetwork: {widths: []}\ntrain: {epochs: 1}\nmethods: [{model: ae}]\n"
	// The blocker occupies the only training slot until both studies are queued.
	env.runStudy("blocker", longTraining+"methods: [{model: ae}]", "--detach")
	env.waitUntilTraining("blocker")
	env.runStudy("large", tinyTrialKeys+"seeds: "+formatSeedList(*largeTrialCount), "--detach")
	const minQueuedTrialCount = 120 // A study keeps about 128 jobs active.
	largeTrials := env.waitUntilQueued("large", minQueuedTrialCount).Trials
	assert.Equal(t, "its turn in the study", largeTrials[len(largeTrials)-1].Waiting, "wait reason of the last trial")

	// Seed 110 is also a trial of the large study, near the end of its queue.
	env.runStudy("small", tinyTrialKeys+"seeds: [30001, 30002, 110]", "--detach")
	env.waitUntilQueued("small", 3)
	temporal := env.dialEmbedded()
	store := env.openStore()
	submission := Must(store.GetSubmission(t.Context(), "small"))
	plan := Must(jobstate.ReadPlan(t.Context(), store, submission.Plan))
	sharedTrial := plan.Trials[len(plan.Trials)-1]
	sharedWorkflowID := plan.Jobs[sharedTrial.Job].Key + "@" + env.readStoreID()
	const highestPriority = 1
	WaitUntil(t, "the shared trial to get the highest priority", func() bool {
		queued := Must(temporal.DescribeWorkflowExecution(t.Context(), sharedWorkflowID, latestRun)).PendingActivities
		return len(queued) > 0 && queued[0].Priority.GetPriorityKey() == highestPriority
	})

	// The small study's trials must overtake the queued trials of the large study.
	env.runCommand("cancel", "blocker")
	fitStartedPattern := regexp.MustCompile(`\tstarted\t\{"job": "(\w+)", "step": "fit"`)
	small := env.waitForStatus("small", "the small study to finish", func(s studyStatus) bool { return s.State == "done" })
	require.Len(t, small.Trials, 3)
	for _, trial := range small.Trials {
		fitLines := fitStartedPattern.FindAllStringSubmatch(serve.stderr.String(), -1)
		index := slices.IndexFunc(fitLines, func(match []string) bool { return match[1] == trial.ID })
		require.NotEqual(t, -1, index, "no log line reports the fit of trial %s", trial.ID)
		assert.LessOrEqual(t, index, 8, "index of the small study's seed %d among the fits", trial.Seed)
	}

	// The large study finishes with a bounded workflow history.
	largeWorkflowID := "study/large@" + env.readStoreID()
	require.NoError(t, temporal.GetWorkflow(t.Context(), largeWorkflowID, latestRun).Get(t.Context(), nil))
	assert.Equal(t, 1+*largeTrialCount+2, serve.countStartedSteps("fit"), "the blocker, the large study and the 2 unshared seeds")
	firstRunID := Must(temporal.DescribeWorkflowExecution(t.Context(), largeWorkflowID, latestRun)).WorkflowExecutionInfo.FirstRunId
	maxEventBytes, runCount := measureHistory(t, temporal, largeWorkflowID, firstRunID)
	assert.LessOrEqual(t, maxEventBytes, 64<<10)
	assert.GreaterOrEqual(t, runCount, 2, "the workflow must continue as new")
	WaitUntil(t, "the histories of all but the last 200 jobs to be deleted", func() bool {
		return Must(temporal.CountWorkflow(t.Context(),
			&workflowservice.CountWorkflowExecutionsRequest{Query: "WorkflowType = 'Job'"})).Count == 200
	})

	// Reading the results needs neither those histories nor the dataset's files.
	require.NoError(t, os.RemoveAll(env.resolvePath("data")))
	assert.Equal(t, *largeTrialCount, strings.Count(joinStates(env.readTrials("large")), "done"), "done")
}
