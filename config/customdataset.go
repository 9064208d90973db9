package config

import (
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

// CustomDataset holds the keys that apply only to a dataset from the user's files. A zero value means that the key is
// absent, and the file's reader chooses the default.
type CustomDataset struct {
	// Test is the file of test rows. If it is "", TestShare is the fraction of the rows that are held out for testing.
	Test      string
	TestShare float64
	// Label, ID and Group are column names.
	Label, ID, Group string
	// Labels and TestLabels are files with a label for each row.
	Labels, TestLabels string
	// Ignore lists the columns that are not features, and Columns lists the feature columns.
	Ignore, Columns []string
	// Preprocess lists the steps that precede the scaling.
	Preprocess []string
	// Scale and Missing name the methods for scaling features and for handling missing values.
	Scale, Missing string
	// Unstratified splits the rows without regard to their classes.
	Unstratified bool

	// ValidationPath is the file of validation rows. If it is set, Dataset.Validation is positive and otherwise unused.
	ValidationPath, ValidationLabels string
	// Summary is drop or keep, for rows that total or average the others.
	Summary string
	// ClassLevel is the depth, 1 or 2, of the subdirectories that name the classes of images.
	ClassLevel int

	Delimiter, Decimal, Encoding string
	// Header is the line number of the header, or -1 if there is none.
	Header int

	// Channels is the position of the channel axis in an array of images, and PixelMax the value of white.
	Channels string
	PixelMax float64
	// Images are converted to Height by Width pixels, with Colours channels.
	Height, Width, Colours int
}

func listCustomDatasetKeys() []string {
	return []string{
		"test", "label", "id", "group", "labels", "test_labels", "validation_labels", "ignore", "columns",
		"preprocess", "scale", "missing", "stratify",
		"delimiter", "decimal", "header", "encoding", "channels", "pixel_max", "size", "colour", "summary", "class_level",
	}
}

func (r *reader) readCustomDataset(section yamlfile.Section, validationPath string) CustomDataset {
	readString := func(key string, domain param.Domain) string {
		return r.readValue(section, param.Spec{Name: key, Default: "", Domain: domain}).(string)
	}
	readColumnList := func(key string) []string {
		domain := param.StringList("a column's name, or a list of names")
		return r.readValue(section, param.Spec{Name: key, Default: []string(nil), Domain: domain}).([]string)
	}
	isNonEmpty := func(text string) bool { return text != "" }
	columnDomain := param.String("a column's name", isNonEmpty)
	fileDomain := param.PathOr("a file", nil)
	custom := CustomDataset{
		Label:            readString("label", columnDomain),
		ID:               readString("id", columnDomain),
		Group:            readString("group", columnDomain),
		Labels:           readString("labels", fileDomain),
		TestLabels:       readString("test_labels", fileDomain),
		Ignore:           readColumnList("ignore"),
		Columns:          readColumnList("columns"),
		Scale:            readString("scale", param.OneOf("standard", "minmax", "none")),
		Missing:          readString("missing", param.OneOf("median", "mean", "zero", "drop")),
		Unstratified:     readString("stratify", param.Bool()) == "false",
		Delimiter:        readString("delimiter", param.OneOf("comma", "semicolon", "tab", "pipe", "space")),
		Decimal:          readString("decimal", param.OneOf("point", "comma")),
		Encoding:         readString("encoding", param.String("the name of an encoding, such as windows-1252", isNonEmpty)),
		Header:           r.readValue(section, param.Spec{Name: "header", Default: 0, Domain: newHeaderDomain()}).(int),
		ValidationPath:   validationPath,
		ValidationLabels: readString("validation_labels", fileDomain),
		Summary:          readString("summary", param.OneOf("drop", "keep")),
		ClassLevel:       r.readValue(section, param.Spec{Name: "class_level", Default: 0, Domain: param.IntRange(1, 2)}).(int),
		Channels:         readString("channels", param.OneOf("first", "last", "none")),
		PixelMax:         r.readValue(section, param.Spec{Name: "pixel_max", Default: 0.0, Domain: param.Positive()}).(float64),
	}
	custom.Preprocess = r.readValue(section, param.Spec{Name: "preprocess", Default: []string(nil), Domain: newPreprocessDomain()}).([]string)
	channelCounts := map[string]int{"grey": 1, "gray": 1, "rgb": 3}
	custom.Colours = channelCounts[readString("colour", param.OneOf("grey", "gray", "rgb"))]
	size := r.readValue(section, param.Spec{Name: "size", Default: []int{0}, Domain: newImageSizeDomain()}).([]int)
	custom.Height, custom.Width = size[0], size[len(size)-1] // A single number gives a square.
	shareDomain := param.Float("a share of the rows, above 0 and below 1", func(v float64) bool { return v > 0 && v < 1 })
	testParam := param.Spec{Name: "test", Default: 0.0, Domain: param.NumberOrPath(shareDomain, "a second file")}
	switch test := r.readValue(section, testParam).(type) {
	case string:
		custom.Test = test
	case float64:
		custom.TestShare = test
	}
	if custom.TestLabels != "" && custom.Test == "" {
		r.Fail(section.Values["test_labels"], "test_labels are for a second file; name that with test, or leave them out")
	}
	if custom.ValidationLabels != "" && validationPath == "" {
		r.Fail(section.Values["validation_labels"],
			"validation_labels need a file of validation rows; name that with validation, or leave them out")
	}
	return custom
}

func newPreprocessDomain() param.Domain {
	step := param.OneOf("normalize_total", "log1p")
	schema := param.AnyOf(step.Schema, param.Schema{"type": "array", "items": step.Schema, "uniqueItems": true})
	const allowed = "a list of the steps normalize_total and log1p, each at most once"
	return param.Domain{Allowed: allowed, Schema: schema, Parse: func(n *yaml.Node) (any, bool) {
		items := []*yaml.Node{n}
		if n.Kind == yaml.SequenceNode {
			items = n.Content
		}
		steps, ok := param.ParseItems[string](step, items)
		return steps, ok && len(slices.Compact(slices.Sorted(slices.Values(steps)))) == len(steps)
	}}
}

func newHeaderDomain() param.Domain {
	line := param.IntRange(1, math.MaxInt32)
	schema := param.AnyOf(line.Schema, param.Schema{"enum": []any{"none", false, -1}})
	const allowed = "the number of the header's line, from 1, or none"
	return param.Domain{Allowed: allowed, Schema: schema, Parse: func(n *yaml.Node) (any, bool) {
		if slices.Contains([]string{"none", "false", "-1"}, strings.ToLower(n.Value)) {
			return -1, true
		}
		return line.Parse(n)
	}}
}

func newImageSizeDomain() param.Domain {
	schema := param.AnyOf(param.IntRange(1, 8192).Schema, param.IntList(1, 2).Schema)
	const allowed = "a number of pixels up to 8192, or [height, width]"
	return param.Domain{Allowed: allowed, Schema: schema, Parse: func(n *yaml.Node) (any, bool) {
		if n.Kind == yaml.ScalarNode {
			n = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{n}}
		}
		return param.IntList(1, 2).Parse(n)
	}}
}
