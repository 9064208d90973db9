package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/step"
)

// ReadConstraints returns the pairs of training rows in the step's constraints file, or nil if it has no such file. A
// chunklet becomes a chain of must-links. Rows outside the training split are skipped.
func (e fitEnvironment) ReadConstraints(ctx context.Context) (pairs []linear.Pair, err error) {
	model, _ := e.Params["model"].(string)
	key := catalog.LookupModel(model).ConstraintsParam
	if e.Files[key] == "" {
		return nil, nil
	}
	file, err := e.readOrDownloadFile(ctx, key)
	if err != nil {
		return nil, err
	}
	var constraints step.Hints
	if err := json.Unmarshal(file, &constraints); err != nil {
		return nil, err
	}
	chains := slices.Clone(constraints.Chunklets)
	for _, pair := range slices.Concat(constraints.MustLinks, constraints.CannotLinks) {
		chains = append(chains, pair[:])
	}
	mustLinkChainCount := len(chains) - len(constraints.CannotLinks)
	findTrainingRow := e.data.NewTrainingRowFinder()
	skippedRows := map[string]bool{}
	for i, rowNames := range chains {
		previous := -1
		for _, name := range rowNames {
			row, err := findTrainingRow(name)
			if err != nil {
				return nil, config.BadInput("%s: %w", key, err)
			}
			if row < 0 {
				skippedRows[name] = true
				continue
			}
			if previous >= 0 {
				pairs = append(pairs, linear.Pair{A: previous, B: row, Must: i < mustLinkChainCount})
			}
			previous = row
		}
	}
	if len(pairs) == 0 {
		return nil, config.BadInput("%s: no link in the file is between two training rows", key)
	}
	if len(skippedRows) > 0 {
		e.AddResultWarnings(fmt.Sprintf("%d rows that its %s name are not training rows, so their links are left out", len(skippedRows), key))
	}
	return pairs, nil
}
