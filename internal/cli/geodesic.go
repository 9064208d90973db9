package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/export"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/ml/bundle"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/geodesic"
)

const (
	maxPathPointCount = 1000
	// maxPrintedColumns limits the decoded columns in the printed table of points.
	maxPrintedColumns = 8
)

type geodesicFlags struct {
	from, to, outputPath string
	pointCount           int
	input                fileFlags
}

// geodesicDocument is the output of "geodesic --json".
type geodesicDocument struct {
	Trial  string       `json:"trial"`
	Metric string       `json:"metric"`
	Line   pathDocument `json:"line"`
	Curve  pathDocument `json:"curve"`
	// Ratio is Line.Length divided by Curve.Length.
	Ratio     float64 `json:"ratio"`
	Converged bool    `json:"converged"`
}

type pathDocument struct {
	Length     float64     `json:"length"`
	Embeddings [][]float32 `json:"codes"`
	Lengths    []float64   `json:"lengths"`
}

func newPathDocument(path geodesic.Path) pathDocument {
	embeddings := slices.Collect(slices.Chunk(path.Points.Data, path.Points.Cols))
	return pathDocument{Length: path.Length, Embeddings: embeddings, Lengths: path.Lengths}
}

func (a *app) newGeodesicCommand() *cobra.Command {
	const summary = "Compare the straight latent line between two rows with the shortest curve (geodesic) under the trial's metric"
	var flags geodesicFlags
	cmd := &cobra.Command{
		Use:   "geodesic MODEL [INPUT] --from ROW --to ROW",
		Short: summary,
		Long: summary + ".\n" + modelHelp + "\n" +
			"A ROW is a row of INPUT or, without INPUT, of the trial's own dataset. Give its ID, or if there are no IDs its index from 0.\n" +
			"It may also be row:N, or train:N, validation:N or test:N for row N of that split's embeddings.",
		Args: cobra.RangeArgs(1, 2),
	}
	cmd.Flags().StringVar(&flags.from, "from", "", "`row` to start at")
	cmd.Flags().StringVar(&flags.to, "to", "", "`row` to end at")
	cmd.Flags().IntVar(&flags.pointCount, "steps", 9, "`number` of decoded steps on each path, including both endpoints")
	cmd.Flags().StringVar(&flags.outputPath, "out", "", "`file` for the decoded steps: .png for images, .csv or .npy")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("from"), cmd.MarkFlagRequired("to")))
	flags.input.addModelInputFlags(cmd)
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		inputArgument := strings.Join(args[1:], "") // The optional INPUT, or "".
		return a.computeGeodesic(ctx, args[0], inputArgument, flags)
	})
}

func (a *app) computeGeodesic(ctx context.Context, modelName, inputArgument string, flags geodesicFlags) (*commandOutput, error) {
	model, err := a.openModel(ctx, modelName)
	if err != nil {
		return nil, err
	}
	if flags.pointCount < 2 || flags.pointCount > maxPathPointCount {
		return nil, config.BadInput("--steps is %d; it must be from 2 to %d", flags.pointCount, maxPathPointCount)
	}
	extension := strings.ToLower(filepath.Ext(flags.outputPath))
	isSupported := extension == ".csv" || extension == ".npy" || extension == ".png" && model.Input.Image.Size() > 0
	if flags.outputPath != "" && !isSupported {
		return nil, config.BadInput("--out is %q; it must end in .csv or .npy, or in .png for a model of images", flags.outputPath)
	}
	devices, err := a.openDevices()
	if err != nil {
		return nil, err
	}
	from, to, err := a.embedEndpoints(ctx, model, devices[0], inputArgument, flags)
	if err != nil {
		return nil, asInputError(err)
	}
	paths, err := model.Geodesic(ctx, devices[0], from, to, flags.pointCount)
	if err != nil {
		return nil, asInputError(err)
	}
	if !paths.Converged {
		a.console.warnf("the search reached its limit, so a shorter curve may exist, and the ratio is a lower bound")
	}
	document := geodesicDocument{
		Trial: model.ID, Metric: cmp.Or(model.Metric.Name, "identity"),
		Line: newPathDocument(paths.Line), Curve: newPathDocument(paths.Curve), Ratio: paths.Ratio, Converged: paths.Converged,
	}
	text := fmt.Sprintf("From %s to %s in trial %s (%s), under the %s metric:\n\n",
		flags.from, flags.to, document.Trial, model.Metadata.Model, document.Metric)
	text += report.AlignColumns([][]string{
		{"straight line", fmt.Sprintf("%.5g", paths.Line.Length)},
		{"shortest curve", fmt.Sprintf("%.5g", paths.Curve.Length)},
		{"ratio", fmt.Sprintf("%.4f", paths.Ratio), "1 if the straight line is a shortest curve, as in an isometric latent space"},
	})
	if flags.outputPath == "" {
		text += "\n" + formatPathPoints(model, paths)
	} else if err := a.writePathPoints(model, paths, flags.outputPath, inputArgument); err != nil {
		return nil, err
	}
	return &commandOutput{text, document}, nil
}

// embedEndpoints returns the embeddings of the rows flags.from and flags.to. They are rows of the file in
// inputArgument, or of the trial's dataset if inputArgument is "".
func (a *app) embedEndpoints(
	ctx context.Context, model *bundle.Bundle, d *device.Device, inputArgument string, flags geodesicFlags,
) (from, to []float32, err error) {
	if inputArgument == "" {
		from, err = model.Code(flags.from)
		if err != nil {
			return nil, nil, err
		}
		to, err = model.Code(flags.to)
		return from, to, err
	}
	flags.input.missing = "nan" // Missing values in the other rows do not matter.
	path, options, err := flags.input.resolveInput(inputArgument)
	if err != nil {
		return nil, nil, err
	}
	rows, err := model.OpenRows(path, options)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	embeddings, err := model.EmbedNamedRows(ctx, d, rows, flags.from, flags.to)
	if err != nil {
		return nil, nil, err
	}
	a.printWarnings(rows.Reader.Notices())
	return embeddings.Row(0), embeddings.Row(1), nil
}

// pathPoint is one decoded point on the line or on the curve. The flags and the output call it a step.
type pathPoint struct {
	pathName   string
	index      int
	length     float64
	embedding  []float32
	decodedRow []float64
}

// listPathPoints returns the points of the line, followed by the points of the curve.
func listPathPoints(paths bundle.Geodesic) []pathPoint {
	var points []pathPoint
	addPath := func(name string, path geodesic.Path, decodedRows []float64) {
		width := len(decodedRows) / len(path.Lengths)
		for i, length := range path.Lengths {
			points = append(points, pathPoint{name, i, length, path.Points.Row(i), decodedRows[i*width : (i+1)*width]})
		}
	}
	addPath("line", paths.Line, paths.LineRows)
	addPath("curve", paths.Curve, paths.CurveRows)
	return points
}

func formatPathPoints(model *bundle.Bundle, paths bundle.Geodesic) string {
	if model.Input.Image.Size() > 0 {
		return "To see the decoded steps, add --out steps.png.\n"
	}
	columnCount := min(model.Width, maxPrintedColumns)
	rows := [][]string{append([]string{"path", "step", "length"}, model.Columns()[:columnCount]...)}
	for _, point := range listPathPoints(paths) {
		cells := []string{point.pathName, strconv.Itoa(point.index), fmt.Sprintf("%.4g", point.length)}
		for _, value := range point.decodedRow[:columnCount] {
			cells = append(cells, fmt.Sprintf("%.5g", value))
		}
		rows = append(rows, cells)
	}
	text := report.AlignColumns(rows) + report.FormatLegend([]report.LegendEntry{
		{Term: "length", Description: "distance along the path from its start, under the metric"},
		{Term: "later columns", Description: "the row that the model decodes at that step"},
	})
	if columnCount < model.Width {
		text += fmt.Sprintf("\nThese are %d of %d columns; --out steps.csv writes all.\n", columnCount, model.Width)
	}
	return text
}

func (a *app) writePathPoints(model *bundle.Bundle, paths bundle.Geodesic, outputPath, inputArgument string) error {
	directory := newCommandDirectory("geodesic", outputPath, inputArgument)
	fileName := filepath.Base(outputPath)
	if strings.EqualFold(filepath.Ext(fileName), ".png") {
		image, err := export.EncodeImageGrid(model.Input.Image, paths.LineRows, paths.CurveRows)
		if err != nil {
			return err
		}
		if err := directory.Write(map[string][]byte{fileName: image}); err != nil {
			return err
		}
		a.console.printf("Wrote %s, with the line above the curve.", outputPath)
		return nil
	}
	layout := getDecodedLayout(model)
	layout.TextColumns = append([]string{"path", "step", "length"}, model.EmbeddingColumns()...)
	stream, err := export.NewRowWriter(directory, fileName, layout, a.dataStdout)
	defer stream.Discard()
	if err != nil {
		return err
	}
	for _, point := range listPathPoints(paths) {
		textCells := []string{point.pathName, strconv.Itoa(point.index), fmt.Sprint(point.length)}
		for _, coordinate := range point.embedding {
			textCells = append(textCells, fmt.Sprint(coordinate))
		}
		if err := writeDecodedRows(model, stream, textCells, point.decodedRow); err != nil {
			return err
		}
	}
	return a.commitStream(stream)
}
