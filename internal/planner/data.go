package planner

import (
	"math"
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/step"
)

// addDataJob adds the job that reads and splits a dataset, and returns its key and a description of the rows.
func (b *builder) addDataJob(dataset config.Dataset) (string, step.Dataset, error) {
	data := step.Step{Kind: catalog.DataKind, Version: catalog.GetStepVersion(catalog.DataKind, ""), Files: map[string]string{}}
	if dataset.Name == "" {
		digest, description, err := b.resolver.ResolveCustomDataset(dataset)
		data.Files[catalog.CustomDatasetFile] = digest
		return b.addJob(b.newJob(data)), description, err
	}
	files, err := b.resolver.ResolveDataset(dataset.Name, dataset.Path)
	if err != nil {
		return "", step.Dataset{}, err
	}
	for name, file := range files {
		data.Files[name] = file.SHA256
	}
	description := step.Dataset{Name: dataset.Name}
	description.DataShape, description.IsComplete = catalog.Datasets()[dataset.Name].InferShape(files)
	data.Params = param.Values{"validation": dataset.Validation}
	isGenerated := len(files) == 0
	if isGenerated {
		data.Params["generate"] = dataset.Name
	}
	isLimited := dataset.Limit > 0 && dataset.Limit < description.Rows
	if isLimited {
		data.Params["limit"] = dataset.Limit
		description.Rows = dataset.Limit
		description.IsComplete = false
	}
	if isGenerated || isLimited || dataset.Validation > 0 {
		data.Seed = dataset.Seed
	}
	validationRows := int(math.Round(dataset.Validation * float64(description.Rows)))
	if dataset.Validation > 0 && (validationRows == 0 || validationRows == description.Rows) {
		return "", description, config.BadInput(
			"%s: dataset: validation is %g, which holds out %d of %d rows; validation and training each need at least one",
			b.studyFile, dataset.Validation, validationRows, description.Rows)
	}
	description.Rows -= validationRows
	return b.addJob(b.newJob(data)), description, nil
}

// addClassifierData returns the key and the shape of the data step that a classifier learns from. That is the study's own
// unless name is another built-in dataset, whose step it then adds with all training rows. path is a local copy of that one.
func (b *builder) addClassifierData(name, path string) (key string, shape catalog.DataShape, err error) {
	studyData := b.plan.Dataset
	classifierData := studyData
	isStudyDataset := name == "" || name == b.dataset.Name
	switch {
	case isStudyDataset && path != "":
		err = config.BadInput("a classifier's path is for another dataset than the study's; name that dataset, or leave path out")
	case isStudyDataset:
		key = b.dataKey
	case b.dataset.Name == "" && studyData.Channels == 0:
		err = config.BadInput("a classifier of %s would not suit the scaled columns of %s; leave its dataset out", name, studyData.Name)
	case haveSameClasses(name, b.dataset.Name):
		err = config.BadInput("%s shares rows with %s, so the classifier would learn held-out labels; leave its dataset out",
			name, studyData.Name)
	default:
		key, classifierData, err = b.addDataJob(config.Dataset{Name: name, Path: path})
	}
	switch {
	case err != nil:
	case !classifierData.Labelled:
		err = config.BadInput("a classifier needs labels, and %s has none", classifierData.Name)
	case classifierData.Width != studyData.Width:
		err = config.BadInput("a classifier of %s takes rows of width %d, and those of %s have %d",
			classifierData.Name, classifierData.Width, studyData.Name, studyData.Width)
	}
	return key, classifierData.DataShape, err
}

// haveSameClasses reports whether two built-in datasets have the same class names, as a dataset and its sample do.
func haveSameClasses(name, otherName string) bool {
	classes := catalog.Datasets()[name].Classes
	return classes != nil && slices.Equal(classes, catalog.Datasets()[otherName].Classes)
}
