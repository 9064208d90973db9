package figure

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/starter"
)

// maxGridOption is the largest value of Options.GridSide.
const maxGridOption = 200

// Options selects what Build computes. The zero value selects all standard figures.
type Options struct {
	// ClassNames names a subset of the classes. Each figure of latent spaces gets a second version with only those classes.
	// An entry is a name or a comma-separated list of names.
	ClassNames []string
	// ColumnNames is like ClassNames, for columns. Each figure of latent spaces gets a version coloured by each of them.
	ColumnNames []string
	// View replaces the default Report.View, if it is not nil.
	View *ViewAngle
	// CurvesOnly selects only the training curves, which need neither a model nor the dataset.
	CurvesOnly bool
	// GridSide is the number of cells along a side of the log det G maps. If it is 0, chooseGridSide derives it from the cost.
	GridSide int
	// CurveCache, if not nil, avoids rereading the loss curves that have not changed since an earlier call.
	CurveCache *CurveCache
	// DevicePool supplies the device that runs the models. If it is nil, Build opens a CPU backend for this call, which a
	// long-lived process should avoid.
	DevicePool *device.Pool
}

// builder holds the state of one call of Build.
type builder struct {
	ctx      context.Context
	store    *artifacts.Store
	storeErr error // See recordError.
	options  Options
	status   starter.Status
	results  starter.Results
	groups   []group
	dataset  *shuffledDataset
	// plottedTrials holds the IDs of the trials whose embeddings are already in a figure.
	plottedTrials map[string]bool
}

// Build computes the figures of a study in any state, and writes nothing. An unfinished trial or a missing blob yields a
// panel with MissingReason set. Build returns an error if the store is unavailable or an option is invalid.
func Build(ctx context.Context, store *artifacts.Store, status starter.Status, options Options) (*Report, error) {
	if options.GridSide != 0 && (options.GridSide < minGridSide || options.GridSide > maxGridOption) {
		return nil, config.BadInput("the grid is %d; it must be from %d to %d cells along a side, or 0 to follow each metric's cost",
			options.GridSide, minGridSide, maxGridOption)
	}
	if options.DevicePool == nil {
		options.DevicePool = device.NewPool("cpu", runtime.GOMAXPROCS(0))
		defer options.DevicePool.Close()
	}
	options.CurveCache = cmp.Or(options.CurveCache, new(CurveCache))
	b := &builder{ctx: ctx, store: store, options: options, status: status, results: status.Results(), plottedTrials: map[string]bool{}}
	b.groups = groupTrials(status, b.results)
	report := &Report{View: *cmp.Or(options.View, &ViewAngle{DefaultAzimuth, DefaultElevation})}
	if options.CurvesOnly {
		report.Figures = assignUniqueIDs(b.buildCurveFigures())
		return report, b.getFatalError()
	}
	if len(options.ClassNames) > 0 && !b.results.HasDataset() {
		return nil, config.BadInput("the study has no dataset, so there is no class %q to choose", options.ClassNames[0])
	}
	if len(options.ColumnNames) > 0 && !b.results.HasDataset() {
		return nil, config.BadInput("the study has no dataset, so there is no column %q to colour by", options.ColumnNames[0])
	}
	b.dataset = b.readDataset()
	selectedClasses, err := b.dataset.findClasses(options.ClassNames)
	if err != nil {
		return nil, err
	}
	report.ColumnGroups = b.dataset.listColumnGroups()
	selectedColumns, err := selectColumns(report.ColumnGroups, options.ColumnNames)
	if err != nil {
		return nil, err
	}
	report.Classes = b.dataset.classes
	report.Rows = b.dataset.describeRows()
	report.Figures = assignUniqueIDs(slices.Concat(
		b.buildLatentFigures(selectedClasses, selectedColumns), b.buildParetoFigures(), b.buildSurfaceFigures(), b.buildGeometryFigures(),
		b.buildDecodedPlaneFigures(), b.buildReconstructionFigures(), b.buildParamFigures(), b.buildSweepFigures(), b.buildCurveFigures(),
		b.buildNestedLatentFigures(),
		b.buildOtherTrialFigures(), // It must come last, because it reads plottedTrials.
	))
	return report, b.getFatalError()
}

// BuildScoreFigures returns those figures of Build that need only status: the Pareto fronts, and the scores against parameters.
func BuildScoreFigures(status starter.Status) []Figure {
	b := &builder{status: status, results: status.Results()}
	b.groups = groupTrials(status, b.results)
	return assignUniqueIDs(slices.Concat(b.buildParetoFigures(), b.buildParamFigures()))
}

// assignUniqueIDs appends a number to each repeated ID, which names such as F1 and f_1 produce. Its result is not nil.
func assignUniqueIDs(figures []Figure) []Figure {
	unique := []Figure{}
	isUsed := map[string]bool{}
	for _, f := range figures {
		baseID := f.ID
		for number := 2; isUsed[f.ID]; number++ {
			f.ID = fmt.Sprint(baseID, "-", number)
		}
		isUsed[f.ID] = true
		unique = append(unique, f)
	}
	return unique
}

// getFatalError returns the error that Build must return, or nil.
func (b *builder) getFatalError() error { return cmp.Or(b.ctx.Err(), b.storeErr) }

// recordError returns err as a panel should show it. A missing or corrupt object affects only the panels that need it.
// Any other error is kept in b.storeErr, and makes Build fail.
func (b *builder) recordError(err error) error {
	if !artifacts.IsMissingOrCorrupt(err) {
		b.storeErr = cmp.Or(b.storeErr, err)
	}
	return jobstate.ExplainCorruption(err)
}

func readBlob[T any](b *builder, digest string, parse func([]byte) (T, error)) (value T, err error) {
	if err := b.getFatalError(); err != nil {
		return value, err
	}
	return artifacts.ParseBlob(b.ctx, b.store, digest, parse, b.recordError)
}

func (b *builder) readMatrix(digest, name string) (matrix.Dense, error) {
	return readBlob(b, digest, func(file []byte) (matrix.Dense, error) { return tensorfile.ReadMatrix(file, name) })
}
