package scaffold

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
)

// guessKeys fills in the dataset section from an overview of the data.
func (g *generator) guessKeys() error {
	splits, err := formats.FindSplits(g.Data, g.ReadOptions)
	if err != nil {
		return err
	}
	g.Data = splits.Train
	g.Validation = cmp.Or(g.Validation, splits.Validation)
	g.Test = cmp.Or(g.Test, splits.Test)
	file := datasets.ParseFile(g.Data)
	overview, err := formats.Inspect(file.Path, file.AdaptOptions(g.ReadOptions, "path"))
	if err != nil {
		return err
	}
	if len(overview.Arrays) > 1 {
		g.guessArrays(file, overview.Arrays)
	}
	if overview.Sheet != "" {
		g.Data = file.Path + ":" + overview.Sheet
	}
	g.hasBarcodes = overview.HasBarcodes
	g.setPath("path", g.Data, "")
	g.setPath("labels", g.Labels, "a class for each row, to score embeddings by their neighbours")
	g.setFormatKeys()
	g.setRequestedPreprocessing()
	switch {
	case overview.HasBarcodes:
		g.guessTenXKeys()
	case overview.Kind == formats.Table:
		g.guessColumns(overview)
	case overview.Kind == formats.Images:
		g.setKey("size", fmt.Sprintf("[%d, %d]", overview.Image.Height, overview.Image.Width),
			"height and width that every image is brought to; smaller trains faster")
		g.setKey("colour", formatColour(overview.Image.Channels), "grey or rgb")
	default:
		g.setLabelFileColumn()
		g.suggestKey("labels", "labels.npy", "a class for each row; without any, winners are picked by trustworthiness")
		mayHoldImages := slices.ContainsFunc(overview.Arrays, func(a formats.ArrayInfo) bool { return len(a.Dims) > 2 })
		if mayHoldImages && g.ReadOptions.Channels != "none" {
			g.suggestKey("channels", "none", "reads each item as a plain row, if they are not images")
		} else {
			g.suggestKey("missing", "median", "or mean, zero or drop; without it, a NaN is an error")
			g.setKey("scale", "standard", "each column gets mean 0 and deviation 1; or minmax, which suits flattened pixels, or none")
		}
	}
	if g.Missing != "" {
		g.setKey("missing", quoteYAML(g.Missing), "")
	}
	g.setSplit("test", cmp.Or(g.Test, defaultTestShare), "the share of rows held out for the final scores, or a second file", "the test rows")
	g.setPath("test_labels", g.TestLabels, "")
	g.setValidation(cmp.Or(g.Validation, defaultValidationShare))
	g.setPath("validation_labels", g.ValidationLabels, "")
	return nil
}

// formatColour returns the value of the key colour for 1 or 3 channels, and otherwise "".
func formatColour(channelCount int) string { return map[int]string{1: "grey", 3: "rgb"}[channelCount] }

// setFormatKeys copies the format options that the request sets to the dataset section.
func (g *generator) setFormatKeys() {
	options := g.ReadOptions
	for _, option := range []struct{ key, value string }{
		{"delimiter", options.Delimiter}, {"decimal", options.Decimal}, {"encoding", options.Encoding}, {"channels", options.Channels},
		{"header", strings.Replace(strconv.Itoa(options.Header), "-1", "none", 1)}, {"pixel_max", fmt.Sprint(options.PixelMax)},
		{"summary", options.Summary}, {"class_level", strconv.Itoa(options.ClassLevel)},
		{"size", strconv.Itoa(options.Image.Height)}, {"colour", formatColour(options.Image.Channels)},
	} {
		if option.value != "" && option.value != "0" {
			g.setKey(option.key, quoteYAML(option.value), "")
		}
	}
}

// guessArrays finds the training, validation and test rows and their labels among the arrays of an .npz.
func (g *generator) guessArrays(file datasets.File, arrays []formats.ArrayInfo) {
	countElements := func(a formats.ArrayInfo) int {
		n := 1
		for _, dim := range a.Dims {
			n *= dim
		}
		return n
	}
	// findLargest returns the largest array for which matches is true, with its path, or "" if there is none.
	findLargest := func(matches func(formats.ArrayInfo) bool) (formats.ArrayInfo, string) {
		candidates := slices.DeleteFunc(slices.Clone(arrays), func(a formats.ArrayInfo) bool { return len(a.Dims) == 0 || !matches(a) })
		if len(candidates) == 0 {
			return formats.ArrayInfo{}, ""
		}
		largest := slices.MaxFunc(candidates, func(a, b formats.ArrayInfo) int { return countElements(a) - countElements(b) })
		return largest, file.Path + ":" + largest.Name
	}
	// An array without the name of a split holds training rows. "test" counts inside a word too, as in imgtest.
	getRole := func(a formats.ArrayInfo) string {
		if strings.Contains(strings.ToLower(a.Name), "test") {
			return formats.TestRole
		}
		return cmp.Or(formats.FindSplitRole(a.Name), formats.TrainRole)
	}
	findLabels := func(rows formats.ArrayInfo) string {
		_, path := findLargest(func(a formats.ArrayInfo) bool {
			return a.Name != rows.Name && a.Dims[0] == rows.Dims[0] && (a.IsInteger || a.IsText) && getRole(a) == getRole(rows) &&
				(labelNamePattern.MatchString(a.Name) || len(arrays) == 2 && len(a.Dims) == 1)
		})
		return path
	}
	rows, path := findLargest(func(a formats.ArrayInfo) bool {
		return a.Name == file.Array || file.Array == "" && len(a.Dims) > 1 && !a.IsText && getRole(a) == formats.TrainRole
	})
	if path == "" {
		return
	}
	g.Data = path
	if g.Label != "none" {
		g.Labels = cmp.Or(g.Labels, findLabels(rows))
	}
	// guessHeldOut sets the paths of a test or validation split, unless only the training rows would have labels.
	guessHeldOut := func(role string, rowsPath, labelsPath *string) {
		heldOut, path := findLargest(func(a formats.ArrayInfo) bool {
			return getRole(a) == role && a.Name != rows.Name && slices.Equal(a.Dims[1:], rows.Dims[1:])
		})
		switch {
		case *rowsPath != "" || path == "":
		case g.Labels == "":
			*rowsPath = path
		case findLabels(heldOut) != "":
			*rowsPath = path
			*labelsPath = findLabels(heldOut)
		}
	}
	guessHeldOut(formats.TestRole, &g.Test, &g.TestLabels)
	guessHeldOut(formats.ValidationRole, &g.Validation, &g.ValidationLabels)
}
