// Package scaffold generates a first study file for a dataset, with comments that explain each choice.
package scaffold

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/ingest"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
)

//go:embed study.yaml.tmpl
var studyTemplate string

// If the brightest pixel in an array of images is below dimPixelThreshold, that value is taken as white instead of 255.
const dimPixelThreshold = 128

const defaultTestShare, defaultValidationShare = "0.2", "0.1"

// Request describes the study to generate. Relative paths start at the working directory.
type Request struct {
	// Data is a path or the name of a built-in dataset, and File is the path that the study file will have.
	Data, File string
	// ReadOptions describes the data's format, and may name its ID column, its features and the columns to ignore. It also
	// formats the settings that messages suggest.
	ReadOptions formats.Options
	// These override what would be inferred. A Label of "none" means that there are no classes.
	Label, Group, Labels, TestLabels, ValidationLabels, Missing string
	// Preprocess lists the steps of the key preprocess, or is only "none". If it is empty, they are inferred.
	Preprocess []string
	// Test and Validation are each a share of the rows or a path.
	Test, Validation string
}

// Study is a study file that has been checked against its data.
type Study struct {
	Text     []byte
	Summary  string
	Warnings []string
}

// datasetKey is one line of the dataset section. A line that is commented out serves as an example.
type datasetKey struct {
	Name, Value, Comment string
	IsCommentedOut       bool
}

// generator holds the study that is being generated. The template reads its exported fields.
type generator struct {
	Request
	Keys     []datasetKey
	Summary  string
	Shape    catalog.DataShape
	Defaults param.Values
	// warnings report the columns that the study excludes from the features.
	warnings []string
	// hasBarcodes is true for a 10x dataset.
	hasBarcodes bool
}

// setKey sets a key of the dataset section. value is already encoded as YAML.
func (g *generator) setKey(name, value, comment string) {
	g.Keys = slices.DeleteFunc(g.Keys, func(k datasetKey) bool { return k.Name == name })
	g.Keys = append(g.Keys, datasetKey{Name: name, Value: value, Comment: comment})
}

// suggestKey adds a commented-out key, unless the section already has the key.
func (g *generator) suggestKey(name, value, comment string) {
	if !slices.ContainsFunc(g.Keys, func(k datasetKey) bool { return k.Name == name }) {
		g.Keys = append(g.Keys, datasetKey{Name: name, Value: value, Comment: comment, IsCommentedOut: true})
	}
}

// quoteYAML encodes text as a YAML scalar on one line, which is also valid inside a flow sequence.
func quoteYAML(text string) string {
	encoded, err := yaml.Marshal([]string{text})
	if err == nil && string(encoded) == "- "+text+"\n" && !strings.ContainsAny(text, ",[]{}") {
		return text
	}
	return strconv.Quote(text)
}

// QuoteForShell quotes path if it has characters that a shell would interpret.
func QuoteForShell(path string) string {
	if strings.ContainsAny(path, " '\"$`\\&;()<>|*?#") {
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return path
}

// setPath sets a key to path, unless that is "". A relative path is rewritten to start at the study file's directory.
func (g *generator) setPath(name, path, comment string) {
	if path == "" {
		return
	}
	// Abs fails only without a working directory, and then reading the data fails too.
	studyDirectory, _ := filepath.Abs(filepath.Dir(g.File))
	absolute, _ := filepath.Abs(path)
	relative, err := filepath.Rel(studyDirectory, absolute)
	if err == nil && !filepath.IsAbs(path) {
		path = relative
	}
	looksLikeNumber := !filepath.IsAbs(path) && !strings.ContainsFunc(path, func(r rune) bool { return r > '9' })
	if (name == "test" || name == "validation") && looksLikeNumber || strings.HasPrefix(path, "~") {
		path = "./" + path // Otherwise it would be parsed as a share of the rows, or as the home directory.
	}
	g.setKey(name, quoteYAML(path), comment)
}

// setSplit sets a key to a share of the rows if value is a number that names no file, and otherwise to a path.
func (g *generator) setSplit(name, value, shareComment, pathComment string) {
	_, parseErr := strconv.ParseFloat(value, 64)
	_, statErr := os.Stat(value)
	if parseErr == nil && statErr != nil {
		g.setKey(name, value, shareComment)
		return
	}
	g.setPath(name, value, pathComment)
}

func (g *generator) setValidation(value string) {
	g.setSplit("validation", value, "the share of the training rows that picks the winners", "the rows that pick the winners")
}

// GenerateStudy returns a study for request.Data. It validates the study by reading the data as a run would.
func GenerateStudy(ctx context.Context, request Request) (Study, error) {
	paths := []string{request.Data, request.Labels, request.Test, request.TestLabels, request.Validation, request.ValidationLabels}
	for _, path := range paths {
		if !utf8.ValidString(path) {
			return Study{}, fmt.Errorf("the path %q is not valid UTF-8, so a study file cannot hold it; rename the file", path)
		}
	}
	g := &generator{Request: request}
	_, err := os.Stat(datasets.ParseFile(request.Data).Path)
	source, isBuiltIn := catalog.Datasets()[request.Data]
	if isBuiltIn && err != nil {
		g.setKey("name", request.Data, "")
		g.setValidation(cmp.Or(g.Validation, defaultValidationShare))
		g.Shape = source.Shape
		g.Summary = request.Data
		return g.renderStudy(nil)
	}
	if err := g.guessKeys(); err != nil {
		return Study{}, err
	}
	data, err := g.readDataset(ctx)
	if errors.Is(err, datasets.ErrSmallClass) {
		g.setKey("stratify", "false", "some class is too small to have rows in every split")
		data, err = g.readDataset(ctx)
	}
	// If the default validation split has too few rows, larger shares are tried, and finally no validation split.
	for _, share := range []string{"0.2", "0.3", "0"} {
		if errors.Is(err, ingest.ErrSmallValidation) && g.Validation == "" {
			g.setValidation(share)
			data, err = g.readDataset(ctx)
		}
	}
	if err == nil && g.ReadOptions.PixelMax == 0 && data.MaxPixelValue > 0 && data.MaxPixelValue < dimPixelThreshold {
		// This fails if a test pixel is brighter, and gains nothing if the values run from 0 to 1.
		previousKeys := slices.Clone(g.Keys)
		g.setKey("pixel_max", strconv.Itoa(data.MaxPixelValue), "the value of white; no training pixel is brighter")
		rescaled, err := g.readDataset(ctx)
		if err == nil && rescaled.MaxPixelValue > data.MaxPixelValue {
			data = rescaled
		} else {
			g.Keys = previousKeys
		}
	}
	if err == nil {
		data, err = g.guessPreprocessing(ctx, data)
	}
	if err != nil {
		return Study{}, err
	}
	g.Shape = data.Metadata.DataShape
	g.Summary = data.Summary
	return g.renderStudy(append(data.Warnings, g.warnings...))
}

// readDataset reads the data with the keys that are set so far.
func (g *generator) readDataset(ctx context.Context) (ingest.CustomDataset, error) {
	study, err := g.renderStudy(nil)
	if err != nil {
		return ingest.CustomDataset{}, err
	}
	parsed, err := config.ParseStudy(g.File, study.Text)
	if err != nil {
		return ingest.CustomDataset{}, err
	}
	return ingest.ReadCustomDatasetWithFormatter(ctx, parsed.Dataset, g.ReadOptions.SettingFormatter)
}

// renderStudy renders the study with the defaults for the shape known so far.
func (g *generator) renderStudy(warnings []string) (Study, error) {
	g.Shape.Rows, g.Shape.Width = max(g.Shape.Rows, 2), max(g.Shape.Width, 1)
	// A built-in dataset also gets the defaults of a custom one, which train faster than the paper's.
	g.Defaults = config.Dataset{}.GetDefaults(g.Shape)
	kind := cmp.Or[any](g.Defaults["kind"], "mlp").(string)
	var out bytes.Buffer
	err := template.Must(template.New("").Funcs(template.FuncMap{
		"line": func(text, comment string) string {
			if comment == "" {
				return text
			}
			return fmt.Sprintf("%-44s # %s", text, strings.Join(strings.Fields(comment), " "))
		},
		"list":    func(values []int) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ", ") },
		"kind":    func() string { return kind },
		"widths":  func() []int { return catalog.GetDefaultWidths(g.Defaults, kind) },
		"oneLine": func(text string) string { return strings.Join(strings.Fields(text), " ") },
	}).Parse(studyTemplate)).Execute(&out, g)
	return Study{Text: out.Bytes(), Summary: g.Summary, Warnings: warnings}, err
}
