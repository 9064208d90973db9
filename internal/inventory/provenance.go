package inventory

import (
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
)

// Provenance describes the data that trained a model and the networks behind its metric.
type Provenance struct {
	// Datasets holds the sorted digests of the datasets whose training rows were used.
	Datasets []string
	// Supervised is true if labels or pairwise constraints were used too.
	Supervised bool
	// Complete is false if part of the model's lineage is not in the store.
	Complete bool
}

// TraceProvenance returns the provenance of the model with the digest. Looking it up by digest also finds a model that
// was exported and then imported as a file.
func (index Index) TraceProvenance(digest string) Provenance {
	lineage := index.BuildLineage()
	result := Provenance{Complete: len(lineage.Producers[digest]) > 0}
	for _, producer := range lineage.Producers[digest] {
		for _, artifact := range append(lineage.ListAncestors(producer), producer) {
			if dataset := artifact.Inputs[jobstate.InputName(catalog.DataKind, catalog.DatasetBlob)]; dataset != "" {
				result.Datasets = append(result.Datasets, dataset)
			}
			model, _ := artifact.Step.Params["model"].(string)
			if artifact.Kind == "classifier" || catalog.Models()[model].ConstraintsParam != "" {
				result.Supervised = true
			}
			importedEncoder := artifact.Step.Files[catalog.EncoderParam]
			if artifact.readErr != nil || importedEncoder != "" && len(lineage.Producers[importedEncoder]) == 0 {
				result.Complete = false
			}
			for _, key := range artifact.Step.Inputs {
				result.Complete = result.Complete && index[key] != nil
			}
		}
	}
	result.Datasets = slices.Compact(slices.Sorted(slices.Values(result.Datasets)))
	return result
}
