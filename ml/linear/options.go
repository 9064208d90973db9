package linear

import (
	"cmp"
	"fmt"

	"github.com/isosweep/isosweep/ml/matrix"
)

// Options are the settings of a fit. A zero value selects the default. If a field's comment names methods, the other
// methods ignore the field.
type Options struct {
	// Dimensions is m, the embedding dimension. It has no default.
	Dimensions int
	// Seed seeds ICA's initial rotation, and ITML's bound sample and pair order.
	Seed int
	// Components is r, the number of leading principal components in which LPP, NPE, RCA and ITML work. It is capped at the
	// rank of the data.
	Components int
	// Iterations limits ICA's fixed-point iterations and ITML's sweeps over the pairs.
	Iterations int
	// Tolerance is the change in one iteration below which ICA and ITML stop.
	Tolerance float64
	// Shrinkage, in (0, 1], is the weight with which RCA mixes the covariance of independent columns into the
	// within-chunklet covariance. By default it is chosen by cross-validation.
	Shrinkage float64
	// Gamma is the weight of ITML's slack penalty relative to the divergence from the prior. Larger values satisfy more
	// constraints.
	Gamma float64
}

func (o Options) resolveComponentCount() int { return cmp.Or(o.Components, max(2*o.Dimensions, 64)) }

func (o Options) validate(rows matrix.Rows) error {
	switch {
	case o.Dimensions < 1:
		return fmt.Errorf("latent is %d, and must be at least 1", o.Dimensions)
	case rows.Width() < 1 || rows.Len() < 2:
		return fmt.Errorf("a linear method needs at least 2 training rows and 1 column, but the data is %d×%d", rows.Len(), rows.Width())
	case o.Components != 0 && o.Components < o.Dimensions:
		return fmt.Errorf("components is %d, and must be at least latent, which is %d; raise it or lower latent", o.Components, o.Dimensions)
	case o.Iterations < 0:
		return fmt.Errorf("iterations is %d, and must be positive", o.Iterations)
	case !(o.Tolerance >= 0 && o.Tolerance < 1):
		return fmt.Errorf("tolerance is %g, and must be between 0 and 1", o.Tolerance)
	case !(o.Shrinkage >= 0 && o.Shrinkage <= 1):
		return fmt.Errorf("shrinkage is %g, and must be between 0 and 1", o.Shrinkage)
	case !(o.Gamma >= 0 && o.Gamma <= 1e6):
		return fmt.Errorf("gamma is %g, and must be between 0 and 1e6", o.Gamma)
	}
	return nil
}
