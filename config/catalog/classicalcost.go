package catalog

import (
	"cmp"

	"github.com/isosweep/isosweep/config/param"
)

// The formulas in this file are fitted to measured times and peak memory. In them n is the number of training rows, d their
// width, k the number of neighbors and m the latent size.

const fewerRowsHint = "take a sample of the rows with limit under dataset"

// By default Isomap uses every row as a landmark up to maxFullIsomapRows rows, and otherwise at least defaultLandmarkCount.
const (
	maxFullIsomapRows    = 10_000
	defaultLandmarkCount = 2000
)

// newSingleStepCost converts a time on one core to Work at TypicalRate. It adds half of liveBytes for uncollected garbage.
func newSingleStepCost(seconds, liveBytes float64, memoryHint string) Cost {
	return Cost{Steps: 1, Work: max(seconds, 0.01) * TypicalWorkPerSecond, Memory: 1.5 * liveBytes, MemoryHint: memoryHint}
}

func (s DataShape) getSizes() (rowCount, width float64) { return float64(s.Rows), float64(s.Width) }

func estimateUMAPCost(spec TrialSpec, data DataShape) Cost {
	n, d := data.getSizes()
	k := float64(spec.Values["neighbors"].(int))
	return Cost{Steps: 1, Work: n * (2e7 + 1e4*d), Memory: n * (4*d + 100*k), MemoryHint: fewerRowsHint}
}

// estimateRawCost covers scoring, which holds a few copies of the rows.
func estimateRawCost(_ TrialSpec, data DataShape) Cost {
	n, d := data.getSizes()
	return newSingleStepCost(0, 12*n*d, fewerRowsHint)
}

// estimateGraphCost covers a neighbor search that compares each row with up to 16,384 others, or uses a k-d tree if d ≤ 8.
func estimateGraphCost(values param.Values, data DataShape) Cost {
	n, d := data.getSizes()
	k := float64(values["neighbors"].(int))
	seconds := n * min(n, 16_384) * (d + 200) * 1e-11
	if d <= 8 {
		seconds = 4e-7 * n * k
	}
	return newSingleStepCost(seconds, n*(8*d+100*k), "lower neighbors, or "+fewerRowsHint)
}

func estimateLinearCost(spec TrialSpec, data DataShape) Cost {
	n, d := data.getSizes()
	maxRank := min(n, d)
	directions := float64(spec.Latent)
	if subspace, ok := spec.Values["subspace"].(int); ok {
		directions = float64(cmp.Or(subspace, max(2*spec.Latent, 64)))
	}
	directions = min(directions, maxRank)
	k, _ := spec.Values["neighbors"].(int)
	seconds := n*d*(3e-9+7e-12*maxRank+2.5e-9*float64(k)) + 1e-5*directions*directions
	bytes := 8*maxRank*maxRank + 30_000*maxRank + 60*directions*d + 12*n*directions + 64*n*float64(k)
	if maxRank > 40*directions+256 { // The solver then iterates over a copy of the rows, and never forms their covariance.
		bytes += 4*n*d - 8*maxRank*maxRank
	}
	return newSingleStepCost(seconds, bytes, "lower latent or subspace, or "+fewerRowsHint)
}

func estimateIsomapCost(spec TrialSpec, data DataShape) Cost {
	n, _ := data.getSizes()
	k, m := float64(spec.Values["neighbors"].(int)), float64(spec.Latent)
	landmarks := min(n, float64(spec.Values["landmarks"].(int)))
	if landmarks == 0 {
		landmarks = n
		if n > maxFullIsomapRows {
			landmarks = max(defaultLandmarkCount, 10*m)
		}
	}
	seconds := landmarks * n * (8e-9*k + 3e-10*m)
	if landmarks == n {
		seconds = 1.5e-9 * n * n * k
	}
	return newSingleStepCost(seconds, 2*landmarks*landmarks+50*landmarks*m+n*(400+12*m+60*k), "set landmarks: 2000, or "+fewerRowsHint)
}

func estimateLaplacianCost(spec TrialSpec, data DataShape) Cost {
	n, _ := data.getSizes()
	blockSize := 1.25*float64(spec.Latent) + 8
	return newSingleStepCost(1.5e-6*n*blockSize, n*(40*blockSize+100*float64(spec.Values["neighbors"].(int))),
		"lower neighbors or latent, or "+fewerRowsHint)
}

// estimateLLECost adds the reconstruction weights and a sparse factorization of bounded size to the cost of the eigenvectors.
func estimateLLECost(spec TrialSpec, data DataShape) Cost {
	n, d := data.getSizes()
	k := float64(spec.Values["neighbors"].(int))
	cost := estimateLaplacianCost(spec, data)
	seconds := 1.3e-8 * n * n * (1 + float64(spec.Latent)/80)
	if d <= 3 {
		seconds = 1e-5 * n
	}
	cost.Work += (seconds + 1e-9*n*k*k*d) * TypicalWorkPerSecond
	cost.Memory += min(1.3e9, 3*n*n)
	return cost
}
