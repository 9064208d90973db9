package temporalserver

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/isosweep/isosweep/internal/wait"
)

// The server's database is in memory, so it keeps only the histories of the latest closed workflows, for Temporal's UI.
const (
	keptJobCount   = 200
	keptStudyCount = 10
	pruneInterval  = 2 * time.Second
	// minClosedAge gives the server time to report a job's completion to its study, which takes milliseconds.
	minClosedAge = 15 * time.Second
)

// pruneHistories periodically deletes the histories of older closed workflows, until ctx ends.
func pruneHistories(ctx context.Context, c client.Client) {
	for {
		if err := wait.For(ctx, pruneInterval); err != nil {
			return
		}
		// After an error the next pass tries again.
		_ = pruneWorkflows(ctx, c, "Job", keptJobCount)
		_ = pruneWorkflows(ctx, c, "Study", keptStudyCount)
	}
}

// pruneWorkflows deletes the closed workflows of a type, except the last keptCount and any that closed within minClosedAge.
func pruneWorkflows(ctx context.Context, c client.Client, workflowType string, keptCount int) error {
	query := fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus != 'Running'", workflowType)
	count, err := c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: query})
	if err != nil || count.Count <= int64(keptCount) {
		return err
	}
	// The list has the last closed workflow first. A page holds at most 1,000.
	list, err := c.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1000})
	if err != nil {
		return err
	}
	for _, execution := range list.Executions[min(keptCount, len(list.Executions)):] {
		if time.Since(execution.CloseTime.AsTime()) < minClosedAge {
			continue
		}
		request := &workflowservice.DeleteWorkflowExecutionRequest{Namespace: Namespace, WorkflowExecution: execution.Execution}
		_, _ = c.WorkflowService().DeleteWorkflowExecution(ctx, request) // It fails if a deletion is already in progress.
	}
	return nil
}
