package builtin

import (
	"context"
	"maps"
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
)

// prepareDataset outputs a dataset blob, and records the number of rows in each split.
func prepareDataset(ctx context.Context, s *stepRun) error {
	files := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		file, err := s.readOrDownloadFile(ctx, name)
		if err != nil {
			return err
		}
		files[name] = file
	}
	var data *datasets.Dataset
	var err error
	blob, isCustom := files[catalog.CustomDatasetFile]
	if isCustom { // The client has already split and scaled it.
		data, err = datasets.Unmarshal(blob)
	} else {
		data, blob, err = splitBuiltinDataset(s, files)
	}
	if err != nil {
		return err
	}
	for _, split := range data.Splits() {
		s.SetValue(split.Name+".rows", float64(split.Rows.Len()))
	}
	s.SetOutput(catalog.DatasetBlob, blob)
	return nil
}

// splitBuiltinDataset generates a dataset or parses its files, and holds out the validation rows.
func splitBuiltinDataset(s *stepRun, files map[string][]byte) (data *datasets.Dataset, blob []byte, err error) {
	var params struct {
		Limit      int
		Validation float64
		Generate   string
	}
	if err := s.DecodeParams(&params); err != nil {
		return nil, nil, err
	}
	if params.Generate != "" {
		trainingRows := catalog.Datasets()[params.Generate].Shape.Rows
		data, err = datasets.Generate(params.Generate, trainingRows, catalog.GeneratedTestRows, s.Seed)
	} else {
		data, err = datasets.Read(files)
	}
	if err == nil {
		err = data.HoldOut(params.Limit, params.Validation, s.Seed)
	}
	if err != nil {
		return nil, nil, config.BadInput("dataset: %w", err)
	}
	blob, err = data.Marshal()
	return data, blob, err
}
