package starter

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/internal/planner"
	"github.com/isosweep/isosweep/step"
)

// Prepared is a validated study that is ready for Client.Submit.
type Prepared struct {
	Study *config.Study
	// Plan holds the study's jobs. For a search with several rounds, it is the plan of the latest round that stored results determine.
	Plan *step.Plan
	// Search identifies a search with several rounds by the digest of its first round's plan. It is "" for other studies.
	Search string
	// Files holds the input files to upload, by digest.
	Files map[string]File
	// Warnings describes what was dropped from or changed in a custom dataset.
	Warnings []string
	// importedKeys holds the keys of the stored results that the study references by ID or tag. gc keeps them as long as
	// the study exists, so the study's file still runs after the study that produced the results is removed.
	importedKeys []string
	// CommandsDigest identifies the commands that the study's file defines, or is "". Workers run no others for the study.
	CommandsDigest string
	// firstRound is the plan whose digest is Search.
	firstRound *step.Plan
}

// File is an input file of a study.
type File struct {
	// Origin is the path or the reference from which the file was read.
	Origin string
	// Data is the blob to upload.
	Data []byte
}

// Prepare reads the study's input files, builds its plan and validates both. It writes nothing. If only the validation
// fails, it returns the Prepared together with the error, so that the caller can show its warnings.
func (c *Client) Prepare(ctx context.Context, study *config.Study) (*Prepared, error) {
	resolver := newInputResolver(ctx, c, study.Name)
	plan, err := planner.BuildPlan(study, resolver)
	if err != nil {
		return nil, err
	}
	prepared := &Prepared{
		Study: study, Plan: plan, Files: resolver.files, Warnings: resolver.warnings,
		importedKeys: slices.Sorted(maps.Keys(resolver.importedKeys)), CommandsDigest: plan.Commands.Digest(),
	}
	if plan.HasMoreRounds() {
		if err := c.skipFinishedRounds(ctx, prepared); err != nil {
			return nil, err
		}
	}
	if err := prepared.validateFiles(); err != nil {
		return prepared, err
	}
	return prepared, c.validateMemory(ctx, prepared.Plan)
}

// skipFinishedRounds advances prepared.Plan from a search's first round to the latest that stored results determine.
func (c *Client) skipFinishedRounds(ctx context.Context, prepared *Prepared) error {
	planJSON, err := json.Marshal(prepared.Plan)
	if err != nil {
		return err
	}
	prepared.Search = artifacts.Digest(planJSON)
	prepared.firstRound = prepared.Plan
	storedRound, err := jobstate.FindStoredRound(ctx, c.Store, prepared.Study.Name, prepared.Search)
	if err != nil {
		return err
	}
	return jobstate.WalkRounds(ctx, c.Store, cmp.Or(storedRound, prepared.firstRound), func(round *step.Plan) error {
		prepared.Plan = round
		return nil
	})
}
