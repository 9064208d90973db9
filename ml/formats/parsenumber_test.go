package formats

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/random"
)

func TestParseShortDecimal_MatchesStrconv(t *testing.T) {
	rng := random.Stream(0, "cells", 0)
	const alphabet = "0000123456789987654321..-e" // mostly digits, so that many cells are numbers
	parsedCount := 0
	for range 200_000 {
		cell := make([]byte, rng.IntN(18))
		for i := range cell {
			cell[i] = alphabet[rng.IntN(len(alphabet))]
		}
		actual, ok := parseShortDecimal(string(cell), '.')
		comma, commaOK := parseShortDecimal(strings.ReplaceAll(string(cell), ".", ","), ',')
		expected, err := strconv.ParseFloat(string(cell), 64)
		require.Equal(t, ok, commaOK, "%q", cell)
		if ok {
			require.NoError(t, err)
			require.Equal(t, math.Float64bits(expected), math.Float64bits(actual), "%q", cell)
			require.Equal(t, actual, comma, "%q", cell)
			parsedCount++
		}
	}
	assert.GreaterOrEqual(t, parsedCount, 50_000)
}
