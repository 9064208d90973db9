package training

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestComputeLearningRate_AppliesCosineDecayAndWarmup(t *testing.T) {
	constant := Schedule{LearningRate: 2}
	cosine := Schedule{LearningRate: 2, Cosine: true}
	warmup := Schedule{LearningRate: 2, Warmup: true}
	both := Schedule{LearningRate: 2, Cosine: true, Warmup: true}
	for _, c := range []struct {
		schedule    Schedule
		step, total int
		expected    float64
	}{
		{constant, 0, 100, 2}, {constant, 99, 100, 2},
		// The cosine factor is (1 + cos(π·step/total)) / 2.
		{cosine, 0, 300, 2}, {cosine, 100, 300, 1.5}, {cosine, 150, 300, 1},
		// The warmup factor is min(1, (step+1)/length). Here the length is a tenth of the run, 500.
		{warmup, 0, 5000, 2.0 / 500}, {warmup, 249, 5000, 1}, {warmup, 499, 5000, 2}, {warmup, 2500, 5000, 2},
		// The length is clamped to maxWarmupSteps, to minWarmupSteps, and to half of the run.
		{warmup, 999, 1_000_000, 1}, {warmup, 1999, 1_000_000, 2},
		{warmup, 49, 300, 1},
		{warmup, 14, 60, 1}, {warmup, 0, 1, 2},
		// The two factors multiply.
		{both, 0, 100, 2.0 / 50}, {both, 200, 300, 0.5},
	} {
		actual := c.schedule.computeLearningRate(c.step, c.total)
		assert.InDelta(t, c.expected, actual, 1e-12, "%+v at step %d of %d", c.schedule, c.step, c.total)
	}
}
