package builtin

import (
	"context"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/ingest"
	"github.com/isosweep/isosweep/internal/inventory"
	"github.com/isosweep/isosweep/ml/datasets"
)

// importWeights validates the weights of a pretrained network, from a file or the hub, and outputs them.
func importWeights(ctx context.Context, s *stepRun) (err error) {
	var file []byte
	reference, _ := s.Params[catalog.WeightsParam].(string)
	if hubFile, isOnHub := catalog.ParseHubReference(reference); isOnHub {
		file, err = s.downloadWeights(ctx, hubFile)
	} else {
		file, err = s.readOrDownloadFile(ctx, catalog.WeightsParam)
	}
	if err != nil {
		return err
	}
	s.SetOutput(catalog.ModelBlob, file)
	return ingest.CheckFiles(s.Step, map[string][]byte{catalog.WeightsParam: file}, 0)
}

// importEncoder validates another study's network against this study's rows, and outputs it. Its result warnings say
// whether the network was trained on rows that this study holds out.
func importEncoder(ctx context.Context, s *stepRun) error {
	data, err := s.loadDataset(ctx, nil)
	if err != nil {
		return err
	}
	file, err := s.readOrDownloadFile(ctx, catalog.EncoderParam)
	if err != nil {
		return err
	}
	if err := ingest.CheckFiles(s.Step, map[string][]byte{catalog.EncoderParam: file}, data.Train.Rows.Width()); err != nil {
		return err
	}
	if err := ingest.CheckPreprocessing(file, data); err != nil {
		return err
	}
	s.SetOutput(catalog.ModelBlob, file)

	index, err := inventory.ReadIndex(ctx, s.Store, nil)
	if err != nil {
		return executor.WrapStoreError(err)
	}
	origin := index.TraceProvenance(s.Files[catalog.EncoderParam])
	var encoderDatasets []*datasets.Dataset
	for _, digest := range origin.Datasets {
		blob, err := s.ReadBlob(ctx, digest)
		if artifacts.IsMissingOrCorrupt(err) {
			origin.Complete = false
			continue
		}
		if err != nil {
			return err
		}
		encoderData, err := datasets.Unmarshal(blob)
		if err != nil {
			return err
		}
		encoderDatasets = append(encoderDatasets, encoderData)
	}
	s.AddResultWarnings(listLeakageWarnings(data, encoderDatasets, origin)...)
	return nil
}

// listLeakageWarnings describes what an encoder that was trained on encoderDatasets may know about the held-out rows of data.
func listLeakageWarnings(data *datasets.Dataset, encoderDatasets []*datasets.Dataset, origin inventory.Provenance) (warnings []string) {
	hasOtherColumns := slices.ContainsFunc(encoderDatasets, func(other *datasets.Dataset) bool {
		hasOtherFeatures := len(data.Columns) > 0 && len(other.Columns) > 0 && !slices.Equal(data.Columns, other.Columns)
		return hasOtherFeatures || !slices.Equal(data.ExtraColumns, other.ExtraColumns)
	})
	if hasOtherColumns { // SeenBy then cannot recognize a shared row.
		warnings = append(warnings, "its encoder was trained on columns with other names, or in another order")
	}
	seenValidationRows, seenTestRows := data.CountRowsTrainedOnBy(encoderDatasets...)
	switch {
	case seenValidationRows+seenTestRows > 0:
		warnings = append(warnings, fmt.Sprintf(
			"its encoder was trained on %d of the %d validation rows and %d of the %d test rows held out here, which inflates its scores",
			seenValidationRows, data.Validation.Rows.Len(), seenTestRows, data.Test.Rows.Len()))
	case origin.Complete && !hasOtherColumns:
		warnings = append(warnings, "its encoder comes from another study, and was trained on none of the rows held out here")
	default:
		warnings = append(warnings, "its encoder comes from another study, and may have seen labels or the rows held out here; "+
			"the store lacks the data needed to check")
	}
	if origin.Supervised {
		warnings = append(warnings, "its encoder was learned from labels, or from links between rows")
	}
	return warnings
}
