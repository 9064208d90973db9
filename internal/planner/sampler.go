package planner

import (
	"math"
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/planner/search"
)

// drawsPerPoint is the number of random draws, for each point requested from a space, after which the space counts as
// exhausted. That many find every point of a grid.
const drawsPerPoint = 30

// randomSampler draws the random points of one space in order. It detects a repeated point from the axes that vary,
// which is much cheaper than building its TrialSpec.
type randomSampler struct {
	space config.Space
	seed  int
	// varyingAxes holds the indices of the axes that have more than one value.
	varyingAxes []int
	// drawCount counts the draws so far, up to maxDraws.
	drawCount, maxDraws int
	// seen holds the values of each distinct point so far. The space has pointCount points, which is +Inf if uncounted.
	seen       map[string]bool
	pointCount float64
	// point and key are buffers for drawNext.
	point []float64
	key   []byte
}

func newRandomSampler(space config.Space, seed, maxDraws int) *randomSampler {
	s := &randomSampler{space: space, seed: seed, maxDraws: maxDraws, seen: map[string]bool{}, pointCount: 1,
		point: make([]float64, len(space.Axes))}
	for i, axis := range space.Axes {
		s.pointCount *= axis.CountValues()
		if axis.CountValues() > 1 {
			s.varyingAxes = append(s.varyingAxes, i)
		}
	}
	return s
}

func (s *randomSampler) hasNext() bool {
	return s.drawCount < s.maxDraws && float64(len(s.seen)) < s.pointCount
}

// drawNext draws one point. It returns nil if an earlier draw had the same values. Unless allAxes is set, an axis with one
// value gets the coordinate 0.
func (s *randomSampler) drawNext(allAxes bool) []float64 {
	pointIndex := s.drawCount
	s.drawCount++
	s.key = s.key[:0]
	for _, i := range s.varyingAxes {
		axis := s.space.Axes[i]
		s.point[i] = search.DrawCoordinate(axis.Name, s.seed, pointIndex)
		bits := math.Float64bits(axis.Quantize(s.point[i]))
		for shift := 0; shift < 64; shift += 8 {
			s.key = append(s.key, byte(bits>>shift))
		}
	}
	if s.seen[string(s.key)] {
		return nil
	}
	s.seen[string(s.key)] = true
	if allAxes {
		return search.Draw(listDimensions(s.space), s.seed, pointIndex)
	}
	return slices.Clone(s.point)
}

func listDimensions(space config.Space) []search.Dimension {
	dimensions := make([]search.Dimension, len(space.Axes))
	for i, axis := range space.Axes {
		dimensions[i] = search.Dimension{Name: axis.Name, Choices: len(axis.Values)}
	}
	return dimensions
}
