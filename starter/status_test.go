package starter

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/step"
)

func TestPhase_OfSearchWithAllJobsDone(t *testing.T) {
	for _, c := range []struct {
		hasMoreRounds, cancelled bool
		expected                 string
	}{
		{hasMoreRounds: true, cancelled: true, expected: "cancelled"},
		{hasMoreRounds: true, expected: "stopped"},
		{cancelled: true, expected: "done"},
		{expected: "done"},
	} {
		plan := &step.Plan{Trials: []step.Trial{{}}, Search: &step.Search{HasMoreRounds: c.hasMoreRounds}}
		status := Status{Plan: plan, Jobs: []JobStatus{{State: Done}}, Cancelled: c.cancelled}
		assert.Equal(t, c.expected, status.GetPhase(), "%+v", c)
	}
}
