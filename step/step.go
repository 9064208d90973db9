// Package step defines the stored descriptions of work: a Step, a Job that chains steps, and a Plan that lists a study's jobs.
// Their JSON is part of the store's format.
package step

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
)

// Step is a computation, described by everything that decides its result and nothing else.
// A key is the hash of its JSON, so the fields' names and order are part of the store's format.
type Step struct {
	Kind    string       `json:"kind"`
	Version int          `json:"version"`
	Params  param.Values `json:"params,omitempty"`
	Seed    int          `json:"seed"`
	// Inputs maps the name of each input to the key of the step that provides it. The name is that step's kind, except for
	// catalog.ProjectionInput, InitParam, and the inputs of nested methods (InputKey, GuideKey and GetFitInputName).
	Inputs map[string]string `json:"inputs,omitempty"`
	// Files maps names to the digests of input files.
	Files map[string]string `json:"files,omitempty"`
	// Command is set if the step runs a user's program.
	Command *Command `json:"command,omitempty"`
}

// JSON returns the step in canonical form, with sorted maps and the shortest text for each number.
func (s Step) JSON() []byte { return mustMarshal(s) }

func mustMarshal(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // Values are finite numbers, strings and lists.
	}
	return text
}

// Key is the step's identity: the SHA-256 of its JSON.
func (s Step) Key() string {
	sum := sha256.Sum256(s.JSON())
	return hex.EncodeToString(sum[:])
}

// Trajectory is the key under which a fit keeps its checkpoints. It leaves out where the fit pauses and, at a constant
// learning rate, the epochs, so that a longer run resumes from a shorter one.
func (s Step) Trajectory() string {
	s.Params = maps.Clone(s.Params)
	delete(s.Params, catalog.PauseParam)
	if s.Params["schedule"] == catalog.ConstantSchedule {
		delete(s.Params, "epochs")
	}
	return s.Key()
}

// DecodeParams fills the struct that params points to from the step's Params, as JSON decoding does.
func (s Step) DecodeParams(params any) error {
	text, err := json.Marshal(s.Params)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, params)
}

// MaxPlottedLatent is the largest latent size that is drawn as it is. A larger one gets a Projection.
const MaxPlottedLatent = 3

// NewProjection returns the step that projects the test embeddings of the score step with scoreKey to a plane.
func NewProjection(scoreKey string) Step {
	return Step{
		Kind: catalog.ProjectKind, Version: catalog.GetStepVersion(catalog.ProjectKind, ""),
		Inputs: map[string]string{catalog.ScoreKind: scoreKey},
	}
}
