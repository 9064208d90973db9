package activities

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

func TestAuthorizeCommand_NeedsBothTheGrantAndTheStoredPlan(t *testing.T) {
	store := Must(artifacts.Open(t.Context(), Must(artifacts.OpenDir(t.TempDir()))))
	newCommands := func(program string) step.Commands {
		return step.Commands{Models: map[string]catalog.Command{"model": {Argv: []string{program}}}}
	}
	newJob := func(program string) step.Job {
		fit := step.Step{Kind: catalog.FitKind, Command: step.NewCommand(catalog.Command{Argv: []string{program}}, nil)}
		return step.Job{Key: "key", Steps: []step.Step{fit}}
	}
	storePlan := func(commands step.Commands, job step.Job) string {
		return Must(store.PutBlob(t.Context(), Must(json.Marshal(step.Plan{Commands: commands, Jobs: []step.Job{job}}))))
	}
	submitted, other := newCommands("submitted"), newCommands("other")
	submittedJob, otherJob := newJob("submitted"), newJob("other")
	submittedPlan := storePlan(submitted, submittedJob)
	for _, c := range []struct {
		name                      string
		allowsCommands            bool
		localDigest               string
		job                       step.Job
		grantedDigest, planDigest string
		expectedError             string
	}{
		{"allowed", true, "", submittedJob, submitted.Digest(), submittedPlan, ""},
		{"local", false, submitted.Digest(), submittedJob, submitted.Digest(), submittedPlan, ""},
		{"not allowed", false, "", submittedJob, submitted.Digest(), submittedPlan, "--allow-commands"},
		{"local to another file", false, other.Digest(), submittedJob, submitted.Digest(), submittedPlan, "--allow-commands"},
		{"resumed from the store", true, "", submittedJob, "", submittedPlan, "came from the store"},
		{"sent through Temporal alone", true, "", otherJob, other.Digest(), submittedPlan, "does not define it"},
		{"with a plan that is not stored", true, "", otherJob, other.Digest(), artifacts.Digest(nil), "missing"},
		{"in a stored round with other commands", true, "", otherJob, submitted.Digest(), storePlan(other, otherJob), "does not define it"},
		{"in a stored round with another step", true, "", otherJob, submitted.Digest(), storePlan(submitted, otherJob), "does not define it"},
	} {
		a := &Activities{Store: store, AllowsCommands: c.allowsCommands, LocalCommandsDigest: c.localDigest}
		task := protocol.Task{Job: c.job, Grant: protocol.CommandGrant{CommandsDigest: c.grantedDigest, Plan: c.planDigest}}
		_, err := a.authorizeCommand(t.Context(), task, c.job.FirstStep())
		if c.expectedError == "" {
			assert.NoError(t, err, c.name)
		} else {
			assert.ErrorContains(t, err, c.expectedError, c.name)
		}
	}
}
