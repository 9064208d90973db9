package ingest

import (
	"fmt"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/ml/pretrained"
	"github.com/isosweep/isosweep/step"
)

// CheckFiles returns a config.InputError if step s cannot use files, which holds the contents of s.Files by name. rowWidth
// is the number of features in the study's dataset, which an encoder's input must match.
func CheckFiles(s step.Step, files map[string][]byte, rowWidth int) error {
	var err error
	switch s.Kind {
	case catalog.DataKind:
		if files[catalog.CustomDatasetFile] == nil { // Only a built-in dataset still needs to be validated.
			_, err = datasets.Read(files)
		}
	case "weights":
		err = pretrained.Check(s.Params["network"].(string), files[catalog.WeightsParam])
	case "encoder":
		err = checkEncoder(files[catalog.EncoderParam], rowWidth)
	}
	if err != nil {
		return config.BadInput("%w", err)
	}
	return nil
}

func checkEncoder(file []byte, rowWidth int) error {
	encoder, err := models.LoadEncoder(file)
	if err != nil {
		return err
	}
	if encoder.InputWidth != rowWidth {
		return fmt.Errorf("the encoder takes rows of width %d, and the study's have %d", encoder.InputWidth, rowWidth)
	}
	return nil
}

// CheckPreprocessing returns a config.InputError unless the network in encoderFile was trained after the preprocessing steps of data.
func CheckPreprocessing(encoderFile []byte, data *datasets.Dataset) error {
	encoder, err := models.LoadEncoder(encoderFile)
	if err == nil {
		err = data.Scaling.Preprocessing.CheckSameSteps(encoder.Scaling.Preprocessing)
	}
	if err != nil {
		return config.BadInput("%w", err)
	}
	return nil
}

// ReadBackbone returns the architecture of the network in a model file, from which the planner estimates its cost.
func ReadBackbone(file []byte) (catalog.Backbone, error) {
	network, err := models.LoadEncoder(file)
	if err != nil {
		return catalog.Backbone{}, err
	}
	return catalog.Backbone{Channels: network.Channels, Widths: network.LayerWidths}, nil
}
