package metrics

import (
	"math"

	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

	"github.com/isosweep/isosweep/ml/gmm"
	"github.com/isosweep/isosweep/ml/nets"
)

// InverseDensity is H = I / (ε·p + 1), equation 4, under which paths through low-density regions are long.
type InverseDensity struct {
	Mixture *gmm.Model
	Epsilon float64
	// Raw uses the density itself for p. On images the density spans hundreds of orders of magnitude and makes H a step
	// function. Otherwise p = exp((log density - median) / max(1, deviation)), with Mixture.Median and Mixture.Deviation.
	Raw bool
}

// At implements Metric.
func (m InverseDensity) At(x *Node) (nets.JVP, *Node) {
	logP := m.Mixture.LogDensity(x)
	if !m.Raw {
		logP = DivScalar(AddScalar(logP, -m.Mixture.Median), max(1, m.Mixture.Deviation))
	}
	s := AddScalar(logP, math.Log(m.Epsilon))
	// log(1 + eˢ), shifted so that neither exponential overflows. The shift cancels, so it needs no gradient.
	shift := StopGradient(MaxScalar(s, 0))
	shiftedSum := Add(Exp(Neg(shift)), Exp(Sub(s, shift)))
	return identityJVP, Neg(Add(shift, Log(shiftedSum)))
}
