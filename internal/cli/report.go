package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"gonum.org/v1/plot/font"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/internal/report/html"
	"github.com/isosweep/isosweep/internal/report/plot"
)

type reportFlags struct {
	outputPath, figureDirectory string
	classes, colourColumns      []string
	viewAngle, figureWidth      string
	gridSize                    int
}

func (a *app) newReportCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "report NAME",
		Short: "Write a study's report.html from the store, also while the study runs",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return a.writeReport(cmd.Context(), args[0], flags) },
	}
	cmd.Flags().StringVar(&flags.outputPath, "out", "",
		"`directory` for report.html, or a file whose name ends in .html (default results/NAME)")
	cmd.Flags().StringVar(&flags.figureDirectory, "figures", "", "`directory` for each figure as SVG, PDF and PNG, with its data as CSV")
	cmd.Flags().StringArrayVar(&flags.classes, "classes", nil, "comma-separated `names` of classes to also draw separately")
	cmd.Flags().StringArrayVar(&flags.colourColumns, "colour", nil,
		"comma-separated `names` of columns; the latent spaces are also drawn coloured by each")
	cmd.Flags().StringVar(&flags.viewAngle, "view", fmt.Sprint(figure.DefaultAzimuth, ",", figure.DefaultElevation),
		"`azimuth,elevation` of 3-D panels, in degrees")
	cmd.Flags().StringVar(&flags.figureWidth, "width", "",
		"`length` across each file of --figures, such as 85mm or 3.3in (default: depends on the number of panels)")
	cmd.Flags().IntVar(&flags.gridSize, "grid", 0,
		"`cells` per side in the maps of log det G, the decoder's local change of volume (default: depends on the metric's cost)")
	return cmd
}

// parseViewAngle parses the value of --view.
func parseViewAngle(text string) (view figure.ViewAngle, _ error) {
	azimuth, elevation, _ := strings.Cut(text, ",")
	var azimuthErr, elevationErr error
	view.Azimuth, azimuthErr = strconv.ParseFloat(strings.TrimSpace(azimuth), 64)
	view.Elevation, elevationErr = strconv.ParseFloat(strings.TrimSpace(elevation), 64)
	if isInRange := math.Abs(view.Azimuth) <= 360 && math.Abs(view.Elevation) <= 90; azimuthErr != nil || elevationErr != nil || !isInRange {
		return view, config.BadInput("--view is %q; it must be an azimuth from -360 to 360 and an elevation from -90 to 90, as in -60,20", text)
	}
	return view, nil
}

// parseFigureWidth parses the value of --width, and returns 0 if there is none.
func (f reportFlags) parseFigureWidth() (font.Length, error) {
	if f.figureWidth == "" {
		return 0, nil
	}
	if f.figureDirectory == "" {
		return 0, config.BadInput("--width applies only to figure files; add --figures DIRECTORY")
	}
	width, err := font.ParseLength(f.figureWidth)
	hasUnit := strings.TrimRightFunc(f.figureWidth, unicode.IsLetter) != f.figureWidth
	if isInRange := width >= plot.MinWidth && width <= plot.MaxWidth; err != nil || !hasUnit || !isInRange {
		return 0, config.BadInput("--width is %q; it must be from %.0fmm to %.0fmm, with the unit mm, cm, in or pt",
			f.figureWidth, plot.MinWidth/font.Millimeter, plot.MaxWidth/font.Millimeter)
	}
	return width, nil
}

func (a *app) writeReport(ctx context.Context, name string, flags reportFlags) error {
	view, err := parseViewAngle(flags.viewAngle)
	if err != nil {
		return err
	}
	width, err := flags.parseFigureWidth()
	if err != nil {
		return err
	}
	c, err := a.connectWithOptionalTemporal(ctx)
	if err != nil {
		return err
	}
	status, err := c.ReadStatus(ctx, name)
	disconnect(c)
	if err != nil {
		return err
	}
	options := figure.Options{ClassNames: flags.classes, ColumnNames: flags.colourColumns, View: &view, GridSide: flags.gridSize}
	figures, err := figure.Build(ctx, c.Store, status, options)
	if err != nil {
		return err
	}
	page, err := html.RenderReport(status, figures)
	if err != nil {
		return err
	}
	path := flags.outputPath
	if !strings.EqualFold(filepath.Ext(path), ".html") {
		path = filepath.Join(cmp.Or(path, getDefaultOutputDirectory(name)), reportFile)
	}
	if err := a.newStudyDirectory(filepath.Dir(path), name).Write(map[string][]byte{filepath.Base(path): page}); err != nil {
		return err
	}
	a.console.printf("Wrote %s.", path)
	if flags.figureDirectory == "" {
		return nil
	}
	directory := a.newStudyDirectory(flags.figureDirectory, name)
	directory.Flag = "--figures"
	directory.IsUnrecordedOutput = newFigureMatcher(flags.figureDirectory, status)
	if err := directory.Check(); err != nil {
		return err
	}
	files, err := plot.RenderFiles(ctx, figures, width)
	if err != nil {
		return err
	}
	if err := directory.Write(files); err != nil {
		return err
	}
	a.console.printf("Wrote %s to %s.", english.Plural(len(figures.Figures), "figure", ""), flags.figureDirectory)
	if warning := plot.DescribeMissingGlyphs(figures); warning != "" {
		a.printWarning(warning)
	}
	return nil
}
