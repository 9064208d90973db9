package umap

import "math"

// maxGradientNorm clips the norm of one attractive or repulsive gradient, before it is multiplied by the learning rate.
const maxGradientNorm = 4

// forceTable holds the coefficients that multiply the difference of two embeddings, indexed by the top 16 bits of their
// float32 squared distance. The lookup is accurate to 1%, and saves a power and a division per pair.
type forceTable struct{ attraction, repulsion [1 << 16]float32 }

func tableIndex(squared float32) uint16 { return uint16(math.Float32bits(squared) >> 16) }

// newForceTable tabulates the gradients of log q (attraction) and log(1 - q) (repulsion), where q = 1/(1 + a·d²ᵇ) is the
// similarity of two embeddings at distance d.
func newForceTable(minDist float64) *forceTable {
	a, b := fitCurve(minDist)
	var f forceTable
	for i := range uint32(tableIndex(math.MaxFloat32)) {
		squared := float64(math.Float32frombits(i<<16 | 1<<15))
		power := a * math.Pow(squared, b)
		limit := maxGradientNorm / math.Sqrt(squared)
		f.attraction[i] = float32(min(limit, 2*b*power/(squared*(1+power))))
		f.repulsion[i] = float32(min(limit, 2*b/((0.001+squared)*(1+power))))
	}
	return &f
}

// fitCurve returns the least-squares a and b for q ≈ min(1, exp(minDist - d)) at 300 distances d in [0, 3], by Gauss-Newton
// iteration with step size ½.
func fitCurve(minDist float64) (a, b float64) {
	a, b = 1, 1
	for range 60 {
		// The normal equations: JᵀJ = [aa ab; ab bb] and Jᵀ·residual = [ra rb].
		var aa, ab, bb, ra, rb float64
		for i := 1; i < 300; i++ {
			d := 3 * float64(i) / 299
			power := a * math.Pow(d, 2*b)
			q := 1 / (1 + power)
			// da and db are the partial derivatives of q with respect to log a and b.
			da := -power * q * q
			db := da * 2 * math.Log(d)
			residual := min(1, math.Exp(minDist-d)) - q
			aa += da * da
			ab += da * db
			bb += db * db
			ra += residual * da
			rb += residual * db
		}
		twiceDeterminant := 2 * (aa*bb - ab*ab)
		a *= math.Exp((bb*ra - ab*rb) / twiceDeterminant)
		b += (aa*rb - ab*ra) / twiceDeterminant
	}
	return a, b
}
