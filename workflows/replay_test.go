package workflows

import (
	"log/slog"
	"path/filepath"
	"testing"

	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
)

// A team upgrades its workers while studies run, so the current workflows must replay recorded histories.
// TestRecordHistories in cmd/isosweep writes these from a real server.
func TestWorkflows_ReplayRecordedHistories(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.json")
	if len(files) == 0 {
		t.Fatal("there are no histories")
	}
	replayer := worker.NewWorkflowReplayer()
	replayer.RegisterWorkflow(Study)
	replayer.RegisterWorkflow(Job)
	for _, file := range files {
		if err := replayer.ReplayWorkflowHistoryFromJSONFile(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), file); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}
