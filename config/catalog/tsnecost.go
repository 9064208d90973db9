package catalog

// estimateTSNECost is fitted to times and peak memory measured on 5,000 to 54,000 rows of 256 columns. The terms in perplexity
// cover the neighbor lists and the attraction, and the term in the latent size covers the repulsion.
func estimateTSNECost(spec TrialSpec, data DataShape) Cost {
	rowCount, width := data.getSizes()
	perplexity := spec.Values["perplexity"].(float64)
	secondsPerRow := 1.3e-5*perplexity + 1.2e-4*float64(spec.Latent) + 3e-7*width
	bytesPerRow := 1000 + 280*perplexity + 4*width
	return newSingleStepCost(rowCount*secondsPerRow, rowCount*bytesPerRow, "lower perplexity, or "+fewerRowsHint)
}
