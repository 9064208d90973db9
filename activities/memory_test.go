package activities

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/internal/memorylimit"
)

func TestStepActivity_StaysWithinMemoryBudget(t *testing.T) {
	for _, c := range []struct {
		memory       float64
		fitsTwice    bool
		computeCount int
		expected     string
	}{
		{0.4e9, true, 1, "<nil>"},
		{0.6e9, false, 1, "<nil>"},
		{3e9, false, 0, "it would need about 3.0 GB, and the test allows 1 GB"},
	} {
		f := newFixture(t)
		computeCount, fitsTwice := 0, false
		f.Memory = NewMemoryBudget(memorylimit.Limit{Bytes: 1e9, Source: "the test allows"})
		f.job.Cost.Memory = c.memory
		err := f.runJob(func(ctx context.Context, _ *executor.StepContext) error {
			computeCount++
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			_, err := f.Memory.acquire(ctx, int64(c.memory), cancel)
			fitsTwice = err == nil
			return nil
		})
		assert.Equal(t, c.computeCount, computeCount, c)
		assert.Equal(t, c.fitsTwice, fitsTwice, c)
		assert.Contains(t, fmt.Sprint(err), c.expected)
	}
}
