// Package search holds the strategies of a search as pure functions of a seed and of the scores so far. A point has a
// coordinate in [0, 1) for each dimension.
package search

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
)

// Dimension is one coordinate of a point.
type Dimension struct {
	Name string
	// Choices is the number of categories, each an equal interval of [0, 1), or 0 if the dimension is continuous.
	Choices int
}

// Draw returns random point number pointIndex. A coordinate depends on no other dimension, so two methods that share
// a range are compared at the same values.
func Draw(dimensions []Dimension, seed, pointIndex int) []float64 {
	point := make([]float64, len(dimensions))
	for i, d := range dimensions {
		point[i] = DrawCoordinate(d.Name, seed, pointIndex)
	}
	return point
}

// DrawCoordinate returns the coordinate that Draw gives the dimension called name.
func DrawCoordinate(name string, seed, pointIndex int) float64 {
	return newRandomStream(seed, name, pointIndex).Float64()
}

func newRandomStream(seed int, purpose string, pointIndex int) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %s %d", seed, purpose, pointIndex))))
}
