package config

import (
	"math"
	"strconv"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
)

// Space is the set that a search samples from for one model, metric and latent size.
type Space struct {
	// Variant has the model, the metric and the latent size, and no Values.
	Variant catalog.TrialSpec `json:"kind"`
	Axes    []Axis            `json:"axes"`
}

// Axis is one dimension of a grid or a space: a list of values, or a range.
type Axis struct {
	Name   string `json:"name"`
	Values []any  `json:"values,omitempty"`
	Range  *Range `json:"range,omitempty"`
}

// Quantize maps a coordinate in [0, 1) to a number of the axis's range, or to an index into its values.
func (a Axis) Quantize(coordinate float64) float64 {
	if a.Range != nil {
		return a.Range.interpolate(coordinate)
	}
	return math.Floor(coordinate * float64(len(a.Values)))
}

// CountValues returns the number of distinct results of Quantize, or +Inf for a range of decimals.
func (a Axis) CountValues() float64 {
	switch {
	case a.Range == nil:
		return float64(len(a.Values))
	case a.Range.Integer:
		return a.Range.High - a.Range.Low + 1
	}
	return math.Inf(1)
}

// Range holds the numbers from Low to High, both included.
type Range struct {
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Log     bool    `json:"log,omitempty"`
	Integer bool    `json:"whole,omitempty"`
}

// BuildTrial returns the trial at point, which has a coordinate in [0, 1) for each axis.
func (s Space) BuildTrial(point []float64, seed int, defaults param.Values) catalog.TrialSpec {
	trial := s.Variant
	trial.Seed = seed
	trial.Values = make(param.Values, len(s.Axes))
	for i, a := range s.Axes {
		if a.Range != nil {
			trial.Values[a.Name] = a.Quantize(point[i])
		} else {
			trial.Values[a.Name] = a.Values[int(a.Quantize(point[i]))]
		}
	}
	trial = trial.RestoreTypes()
	catalog.NormalizeValues(&trial, defaults)
	return trial
}

// interpolate maps u in [0, 1) to the range. It rounds to about a thousandth of the range, so that a user who types the
// value into another study gets the same trial.
func (r Range) interpolate(u float64) float64 {
	high := r.High
	if r.Integer {
		high++
	}
	v := r.Low + u*(high-r.Low)
	if r.Log {
		v = r.Low * math.Pow(high/r.Low, u)
	}
	if r.Integer {
		return min(math.Floor(v), r.High)
	}
	// A range that is narrow relative to the magnitude of its values needs more than 3 significant digits.
	digits := 3 + int(math.Round(math.Log10(max(r.High, -r.Low)/(r.High-r.Low))))
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // Parsing formatted output cannot fail.
	return min(max(v, r.Low), r.High)
}
