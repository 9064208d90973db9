package figure

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/starter"
)

// Publication holds the paper's scores for one method, dataset and latent size.
type Publication struct {
	// Table is the number of the paper's table.
	Table int
	// Scores holds the paper's test accuracies in percent, as acc1, acc5, acc10 and acc20.
	Scores map[string]float64
	// Differences says how the trial's setting departs from the paper's, as in "epochs 10, not 300".
	Differences []string
}

// PublicationNote tells a reader which trials FindPublications matches, and the limits of the comparison.
const PublicationNote = "The paper's scores are shown beside a trial with the same dataset, model, metric and latent size, " +
	"for the same number of neighbours. " +
	"The paper does not give its networks, reports one run, and seems to choose α by test accuracy. " +
	"One accuracy on 10,000 rows has a sampling error of about 0.4."

// FindPublications returns the scores of the paper's tables 1 and 2, by the ID of each trial that they match.
func FindPublications(results starter.Results) map[string]Publication {
	publications := map[string]Publication{}
	accuraciesBySetting := getPublishedAccuracies()
	data := results.Dataset
	table, rowCount, width := 1, 60_000, 28*28
	if data.Name == "cifar10" {
		table, rowCount, width = 2, 50_000, 3*32*32
	}
	for _, t := range results.Trials {
		accuracies, ok := accuraciesBySetting[paperSetting{data.Name, t.Latent}][trial{Trial: &t}.formatMethod()]
		// A custom dataset may have a published one's name, but is unlikely to have its width too.
		if !ok || !data.Labelled || data.Width != width {
			continue
		}
		p := Publication{Table: table, Scores: map[string]float64{}, Differences: listDifferences(t)}
		for i, k := range []int{1, 5, 10, 20} {
			p.Scores[fmt.Sprint("acc", k)] = accuracies[i]
		}
		if data.Rows != rowCount {
			p.Differences = slices.Insert(p.Differences, 0, fmt.Sprintf("%d training rows, not %d", data.Rows, rowCount))
		} else if !data.IsComplete {
			p.Differences = slices.Insert(p.Differences, 0, "other files than the published ones")
		}
		publications[t.ID] = p
	}
	return publications
}

// listDifferences describes each hyperparameter of the trial that differs from the paper's appendix B.
func listDifferences(t starter.Trial) (differences []string) {
	for _, stated := range []struct {
		name  string
		value any
	}{{"epochs", 300}, {"batch", 100}, {"lr", 1e-4}, {"schedule", catalog.ConstantSchedule}, {"components", 10}} {
		if actual, has := t.Hyperparameters[stated.name]; has && fmt.Sprint(actual) != fmt.Sprint(stated.value) {
			differences = append(differences, fmt.Sprintf("%s %v, not %v", stated.name, actual, stated.value))
		}
	}
	for _, name := range (catalog.TrialSpec{Values: t.Hyperparameters}).ListAdditions() {
		differences = append(differences, "with "+name)
	}
	return differences
}

type paperSetting struct {
	dataset string
	latent  int
}

// getPublishedAccuracies returns the KNN accuracies at k = 1, 5, 10 and 20, by setting and method.
func getPublishedAccuracies() map[paperSetting]map[string][4]float64 {
	type k = [4]float64
	byMethod := func(ae, identity, invden, vgg16, simclr k) map[string]k {
		return map[string]k{"ae": ae, "irae (identity)": identity, "irae (invden)": invden, "irae (vgg16)": vgg16, "irae (simclr)": simclr}
	}
	return map[paperSetting]map[string]k{
		{"mnist", 2}: byMethod(
			k{77.97, 82.59, 83.27, 83.79}, k{78.97, 83.64, 84.08, 84.74}, k{79.06, 83.26, 84.28, 84.81},
			k{80.15, 84.71, 85.33, 85.71}, k{81.28, 85.48, 86.14, 86.29}),
		{"mnist", 3}: byMethod(
			k{83.61, 86.87, 87.31, 87.58}, k{84.81, 88.91, 89.24, 89.57}, k{84.85, 88.87, 89.32, 89.43},
			k{86.73, 90.17, 90.65, 90.75}, k{84.91, 88.01, 88.25, 88.67}),
		{"fashion-mnist", 2}: byMethod(
			k{68.39, 73.03, 74.42, 75.02}, k{69.67, 74.21, 75.36, 76.31}, k{69.00, 74.25, 75.61, 76.55},
			k{69.62, 74.39, 75.46, 75.88}, k{69.15, 74.68, 75.79, 76.20}),
		{"fashion-mnist", 3}: byMethod(
			k{72.01, 76.53, 77.59, 78.33}, k{73.21, 77.50, 78.66, 79.13}, k{74.35, 78.88, 79.71, 80.01},
			k{73.03, 77.26, 78.43, 78.98}, k{73.96, 78.20, 79.1, 79.51}),
		{"cifar10", 128}: byMethod(
			k{37.04, 33.42, 32.77, 31.27}, k{39.31, 38.79, 39.58, 39.17}, k{40.24, 40.09, 39.74, 39.37},
			k{41.46, 42.88, 44.77, 46.26}, k{44.56, 45.94, 46.54, 47.53}),
	}
}
