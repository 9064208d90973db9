package starter

import (
	"context"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/temporalclient"
	. "github.com/isosweep/isosweep/internal/testutil"
)

// queryTimeoutClient fakes a Temporal server with one worker, on which every workflow is running and every query times out.
type queryTimeoutClient struct {
	client.Client
	lastPollTime time.Time
	storeID      string
}

func (queryTimeoutClient) DescribeWorkflowExecution(
	context.Context, string, string,
) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	return &workflowservice.DescribeWorkflowExecutionResponse{
		WorkflowExecutionInfo: &workflow.WorkflowExecutionInfo{Status: enums.WORKFLOW_EXECUTION_STATUS_RUNNING},
	}, nil
}

func (queryTimeoutClient) QueryWorkflow(context.Context, string, string, string, ...any) (converter.EncodedValue, error) {
	return nil, context.DeadlineExceeded
}

func (queryTimeoutClient) DescribeTaskQueue(
	context.Context, string, enums.TaskQueueType,
) (*workflowservice.DescribeTaskQueueResponse, error) {
	return nil, nil
}

//nolint:staticcheck // Only the deprecated VersionsInfo holds the pollers.
func (s queryTimeoutClient) DescribeTaskQueueEnhanced(
	context.Context, client.DescribeTaskQueueEnhancedOptions,
) (client.TaskQueueDescription, error) {
	worker := temporalclient.WorkerInfo{Devices: "cpu", VersionDigest: "new", StoreID: s.storeID}
	pollers := []client.TaskQueuePollerInfo{{Identity: worker.Identity(), LastAccessTime: s.lastPollTime}}
	return client.TaskQueueDescription{VersionsInfo: map[string]client.TaskQueueVersionInfo{"": {
		TypesInfo: map[client.TaskQueueType]client.TaskQueueTypeInfo{client.TaskQueueTypeActivity: {Pollers: pollers}},
	}}}, nil
}

func TestStatus_ReportsMissingWorkerOnlyIfNoneIsActive(t *testing.T) {
	c, _, _ := openFixtureStudy(t)
	storeID := Must(c.Store.EnsureID(t.Context()))
	for pollAge, expected := range map[time.Duration]string{
		time.Second: "an answer from its worker, which is busy or has just ended",
		time.Hour:   `a worker on queue "isosweep@` + storeID + `"`,
	} {
		c.Temporal = queryTimeoutClient{lastPollTime: time.Now().Add(-pollAge), storeID: storeID}
		assert.Equal(t, expected, Must(c.ReadStatus(t.Context(), "old")).WaitReason, "%v after the last poll", pollAge)
	}
}
