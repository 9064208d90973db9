package activities

import (
	"context"
	"errors"
	"slices"

	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// authorizeCommand returns the job, as its stored plan has it, whose first step is the command step s. It returns an error
// unless this worker may run s.
//
// The command must have come both through Temporal and through the store. Temporal carries the digest of the commands in the
// file that a client read, which someone who can only write to the store cannot choose. The store holds the plan with the
// step, which someone who can only reach Temporal cannot write.
func (a *Activities) authorizeCommand(ctx context.Context, task protocol.Task, s step.Step) (step.Job, error) {
	grant := task.Grant
	if grant.CommandsDigest == "" {
		return step.Job{}, errors.New(`its command was not run, since it came from the store; use "isosweep run" on the study's file`)
	}
	if !a.AllowsCommands && grant.CommandsDigest != a.LocalCommandsDigest {
		return step.Job{}, errors.New("its command was not run, since the worker was started without --allow-commands")
	}
	plan, err := a.loadPlan(ctx, grant.Plan)
	if err != nil {
		return step.Job{}, err
	}
	index := slices.IndexFunc(plan.Jobs, func(job step.Job) bool { return job.Key == task.Job.Key })
	isPlanned := index >= 0 && plan.Jobs[index].FirstStep().Key() == s.Key()
	if !isPlanned || plan.Commands.Digest() != grant.CommandsDigest || !plan.Commands.DefinesProgram(s) {
		return step.Job{}, errors.New("its command was not run, since the study file that was submitted does not define it")
	}
	return plan.Jobs[index], nil
}
