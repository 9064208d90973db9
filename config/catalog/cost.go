package catalog

import "fmt"

// The planner rejects a job that exceeds one of these. maxSteps bounds the loss curve that each checkpoint holds.
const (
	maxSteps       = 20_000_000
	maxMemoryBytes = 32e9
)

// TypicalWorkPerSecond is the Cost.Work that one current x86 core does in a second.
const TypicalWorkPerSecond = 165e9

// Cost estimates the resources of a step that takes a training slot.
type Cost struct {
	// Steps is the number of optimizer steps, or 1 for a fit that has no checkpoints.
	Steps int `json:"steps"`
	// Work is the number of floating-point operations in each of Steps.
	Work float64 `json:"work"`
	// Memory is the peak in bytes, excluding the dataset.
	Memory float64 `json:"memory"`
	// MemoryHint tells the user how to reduce Memory.
	MemoryHint string `json:"-"`
}

// Validate returns an error if the cost exceeds maxSteps or maxMemoryBytes.
func (c Cost) Validate() error {
	if c.Steps > maxSteps {
		return fmt.Errorf("it would take %d steps, and the limit is %d; lower epochs or raise batch", c.Steps, maxSteps)
	}
	return c.ValidateMemory(maxMemoryBytes, "the limit is")
}

// ValidateMemory returns an error if Memory exceeds limitBytes. limitSource precedes the limit in the message, as in
// "this machine has".
func (c Cost) ValidateMemory(limitBytes float64, limitSource string) error {
	if c.Memory > limitBytes {
		return fmt.Errorf("it would need about %.1f GB, and %s %.3g GB; %s", c.Memory/1e9, limitSource, limitBytes/1e9, c.MemoryHint)
	}
	return nil
}

// EstimateCost returns the cost of the trial's fit, with the memory of its scoring if that is more. encoder describes the
// network of the encoder metric, and is otherwise zero.
func (s TrialSpec) EstimateCost(data DataShape, encoder Backbone) Cost {
	model := LookupModel(s.Model)
	if model.IsNetwork {
		return estimateAutoencoderCost(s, data, encoder)
	}
	return model.estimateCost(s, data)
}
