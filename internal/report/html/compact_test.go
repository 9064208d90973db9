package html

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/ml/random"
)

func TestQuantizeValues_RoundsOnlyLargeFiniteRanges(t *testing.T) {
	const low, high = -3, 7
	const maxError = (high - low) / (2.0 * math.MaxUint16) // Half the distance between two levels.
	rng := random.Stream(0, "rounded", 0)
	values := figure.Floats(random.Uniform(rng, 2*maxExactPoints, low, high))
	out := quantizeValues(values).(quantizedValues)
	for i, expected := range values {
		level := binary.LittleEndian.Uint16(out.Levels[2*i:])
		actual := out.Low + out.Step*float64(level)
		require.InDelta(t, expected, actual, maxError, "value %d", i)
	}
	for name, exact := range map[string]figure.Floats{
		"few": values[:maxExactPoints], "equal": make(figure.Floats, len(values)),
		"NaN": append(slices.Clone(values), float32(math.NaN())), "infinite": append(slices.Clone(values), float32(math.Inf(1))),
	} {
		assert.IsType(t, figure.Floats{}, quantizeValues(exact), "%s values must stay exact", name)
	}
}
