package scaffold

import (
	"context"
	"slices"

	"github.com/isosweep/isosweep/internal/ingest"
	"github.com/isosweep/isosweep/ml/datasets"
)

// guessTenXKeys fills in the keys of a 10x dataset, all of whose columns are features.
func (g *generator) guessTenXKeys() {
	g.suggestKey("labels", "cell_types.csv", "a table of barcodes and classes; without any, winners are picked by trustworthiness")
	g.setLabelFileColumn()
	if len(g.ReadOptions.Columns) > 0 {
		g.setFeatureColumns(nil)
	}
	g.suggestKey("columns", "[GENE, GENE]", "the genes to use, such as the most variable ones; fewer train faster")
	if len(g.ReadOptions.Ignore) > 0 {
		g.setKey("ignore", formatList(g.ReadOptions.Ignore), "")
	}
	g.setKey("scale", "standard", "each gene gets mean 0 and deviation 1 on the training rows; or minmax, or none")
}

// setLabelFileColumn sets the column of the labels file that holds the labels, if the request names both.
func (g *generator) setLabelFileColumn() {
	if g.Labels != "" && g.Label != "" && g.Label != "none" {
		g.setKey("label", quoteYAML(g.Label), "the column of the labels file")
	}
}

// setRequestedPreprocessing sets the steps that the request lists, unless it lists none.
func (g *generator) setRequestedPreprocessing() {
	if len(g.Preprocess) > 0 && !slices.Equal(g.Preprocess, []string{"none"}) {
		g.setKey("preprocess", formatList(g.Preprocess), "in order, before scaling")
	}
}

// guessPreprocessing adds the usual steps for counts: as a suggestion or, for a 10x dataset, as a key. data is the result of
// the keys so far, and the result is that of the new keys.
func (g *generator) guessPreprocessing(ctx context.Context, data ingest.CustomDataset) (ingest.CustomDataset, error) {
	if !data.HasCounts || len(g.Preprocess) > 0 {
		return data, nil
	}
	steps := formatList([]string{datasets.NormalizeTotal, datasets.Log1p})
	if !g.hasBarcodes {
		g.suggestKey("preprocess", steps, "if the numbers are counts, as of genes or words: equal row totals, then a logarithm")
		return data, nil
	}
	g.setKey("preprocess", steps, "as in scanpy: every cell gets the median total, and then each count becomes ln(1 + x)")
	return g.readDataset(ctx)
}
