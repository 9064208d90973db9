// Package training minimizes a loss with AdamW. In this package a step is one optimizer step, on one batch. A run can
// resume from a snapshot taken at any step.
package training

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// ErrDiverged reports a loss or a weight that is not finite.
var ErrDiverged = errors.New("training diverged")

// Problem defines a loss to minimize and the batches that it is evaluated on.
type Problem struct {
	InitialWeights []device.Array
	// Rows is the number of training rows.
	Rows int
	// Batch returns the inputs of a step on the rows at rowIndices. It must draw all random numbers from rng.
	// It may reuse the arrays in its next call.
	Batch func(rowIndices []int, rng *rand.Rand) []device.Array
	// Loss returns the loss, and the scalar terms that Trainer.Curve records for each step. inputs are the arrays that
	// Batch returned.
	Loss func(weights, inputs []*graph.Node) (loss *graph.Node, terms []*graph.Node)
	// TermCount is the number of terms that Loss returns.
	TermCount int
	// Validation, if not nil, is the loss on held-out rows by which Trainer.SelectWeights chooses. Its InitialWeights and
	// Validation are ignored.
	Validation *Problem
}

// Trainer is one training run. Every random number is a function of the seed and the step, so a run that resumes from a
// snapshot is bit-identical to an uninterrupted one.
type Trainer struct {
	problem   Problem
	schedule  Schedule
	device    *device.Device
	optimizer optimizer
	curve     matrix.Dense
	// validator is nil unless the problem has a Validation.
	validator *validator
	// rowOrder is the current epoch's permutation of the row indices.
	rowOrder []int
}

// New starts a run, or resumes from snapshot if that is not nil.
func New(d *device.Device, p Problem, s Schedule, snapshot []byte) (t *Trainer, err error) {
	if p.Rows < 1 || s.Batch < 1 {
		return nil, fmt.Errorf("cannot train on %d rows in batches of %d", p.Rows, s.Batch)
	}
	if s.MixedPrecision {
		d = d.WithMixedPrecision()
	}
	t = &Trainer{problem: p, schedule: s, device: d, curve: matrix.New(0, p.TermCount)}
	state := newAdamState(p.InitialWeights)
	if p.Validation != nil {
		t.validator, err = newValidator(*p.Validation, s.Batch)
		if err != nil {
			return nil, err
		}
	}
	if snapshot != nil {
		if err := t.readSnapshot(snapshot, state); err != nil {
			return nil, err
		}
	}
	if hasAdamInPlace && d.HasSharedBuffers() {
		t.optimizer, err = newInPlaceOptimizer(d, p, state)
	} else {
		t.optimizer, err = newGraphOptimizer(d, p, state, s.WeightDecay != 0)
	}
	if err == nil && t.validator != nil {
		err = t.validator.compile(t.optimizer.Program, len(p.InitialWeights))
	}
	return t, err
}

// GetProgress returns the number of completed steps and the run's total.
func (t *Trainer) GetProgress() (done, total int) {
	return t.curve.Len(), t.schedule.Steps(t.problem.Rows)
}

// Step trains on the next batch and returns its loss, or ErrDiverged.
func (t *Trainer) Step() (float64, error) {
	step, total := t.GetProgress()
	s := t.schedule
	scalars := computeAdamScalars(s.computeLearningRate(step, total), s.WeightDecay, step)
	stepsPerEpoch := s.countStepsPerEpoch(t.problem.Rows)
	epoch, firstRow := step/stepsPerEpoch, step%stepsPerEpoch*s.Batch
	if t.rowOrder == nil || firstRow == 0 {
		t.rowOrder = random.Stream(s.Seed, "shuffle", epoch).Perm(t.problem.Rows)
	}
	rowIndices := t.rowOrder[firstRow:min(firstRow+s.Batch, len(t.rowOrder))]
	inputs := t.problem.Batch(rowIndices, random.Stream(s.Seed, "step", step))
	defer t.device.FlushDenormals()()
	lossAndTerms, err := t.optimizer.step(scalars, inputs)
	if err != nil {
		return 0, err
	}
	if hasNonFinite(device.Array{Data: lossAndTerms}) {
		return 0, ErrDiverged
	}
	t.curve.Data = append(t.curve.Data, lossAndTerms[1:]...)
	if t.validator != nil && (step+1)%t.validator.interval == 0 {
		t.validator.history, err = t.validator.evaluate(step + 1)
	}
	return float64(lossAndTerms[0]), err
}

// Weights returns a copy of the current weights, or ErrDiverged.
func (t *Trainer) Weights() ([]device.Array, error) {
	state, err := t.downloadState()
	return state[:len(state)/arraysPerWeight], err
}

func (t *Trainer) downloadState() ([]device.Array, error) {
	state, err := t.optimizer.DownloadState()
	if err == nil && slices.ContainsFunc(state, hasNonFinite) {
		err = ErrDiverged
	}
	return state, err
}

func hasNonFinite(a device.Array) bool { return !matrix.Dense{Cols: 1, Data: a.Data}.Finite() }

// Curve returns the terms that Problem.Loss returned, with a row for each step so far.
func (t *Trainer) Curve() matrix.Dense { return t.curve }

// Close frees the trainer's memory on the device.
func (t *Trainer) Close() {
	if t.validator != nil {
		t.validator.program.Close()
	}
	t.optimizer.Close()
}
