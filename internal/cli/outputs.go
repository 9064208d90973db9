package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/build"
	"github.com/isosweep/isosweep/internal/output"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/internal/report/html"
	"github.com/isosweep/isosweep/internal/report/plot"
	"github.com/isosweep/isosweep/starter"
)

// The files that run writes to a study's output directory.
const (
	resultsFile = "results.csv"
	pictureFile = "latent.png"
	reportFile  = "report.html"
	// figureCacheFile holds a drawnFigures. It is safe to delete.
	figureCacheFile = ".isosweep-figure-cache.json"
)

func getDefaultOutputDirectory(study string) string { return filepath.Join("results", study) }

// newStudyDirectory returns the output directory at path, for the files that run and report write for study.
func (a *app) newStudyDirectory(path, study string) output.Directory {
	return output.Directory{
		Path: path, Flag: "--out", Owner: fmt.Sprintf("study %q", study),
		IsUnrecordedOutput: func(name string) bool { return isStudyOutput(path, study, name) },
		Notify:             a.printWarning,
	}
}

// writeOutputs writes results.csv, latent.png and report.html. It changes nothing if no job has a result. results.csv is
// written first, so that a failure to draw cannot lose it. After such a failure, an earlier run's figures do not remain.
func (a *app) writeOutputs(ctx context.Context, client *starter.Client, status starter.Status, directory output.Directory) error {
	if counts := status.Count(); counts[starter.Done]+counts[starter.Diverged] == 0 {
		return nil
	}
	if err := directory.Write(map[string][]byte{resultsFile: []byte(report.FormatCSV(status.Results()))}); err != nil {
		return err
	}
	figures, drawErr := loadOrDrawFigures(ctx, client.Store, status, directory.Join(figureCacheFile))
	page, renderErr := html.RenderEncodedReport(status, figures.JSON)
	writeErr := directory.Write(map[string][]byte{pictureFile: figures.LatentPNG, reportFile: page})
	if err := errors.Join(drawErr, renderErr, writeErr); err != nil {
		return fmt.Errorf("%s is written, but not its figures: %w", directory.Join(resultsFile), err)
	}
	writtenPaths := directory.Join(resultsFile)
	if figures.LatentPNG != nil {
		writtenPaths += ", " + directory.Join(pictureFile)
	}
	a.console.printf("Wrote %s and %s.", writtenPaths, directory.Join(reportFile))
	if figures.FontWarning != "" {
		a.printWarning(figures.FontWarning)
	}
	return nil
}

// drawnFigures holds a study's figures in the form in which the output files and figureCacheFile contain them.
type drawnFigures struct {
	// Key is the result of computeFiguresKey.
	Key string `json:"key"`
	// JSON is the result of html.EncodeFigures.
	JSON json.RawMessage `json:"figures"`
	// LatentPNG is nil if no trial has embeddings.
	LatentPNG []byte `json:"latent_png"`
	// FontWarning is the result of plot.DescribeMissingGlyphs.
	FontWarning string `json:"-"`
}

// loadOrDrawFigures returns the figures in the file at cachePath if their key matches status. Otherwise it draws them and
// replaces that file. Drawing runs the models, which would be most of the work of a fully cached study.
func loadOrDrawFigures(ctx context.Context, store *artifacts.Store, status starter.Status, cachePath string) (drawnFigures, error) {
	key := computeFiguresKey(status)
	var cached drawnFigures
	text, _ := os.ReadFile(cachePath) // A missing, unreadable or corrupt file is a cache miss.
	if json.Unmarshal(text, &cached) == nil && cached.Key == key {
		return cached, nil
	}
	var figures *figure.Report
	err := store.RetryWhileUnavailable(ctx, func() (err error) {
		figures, err = figure.Build(ctx, store, status, figure.Options{})
		return err
	})
	if err != nil {
		return drawnFigures{}, err
	}
	picture, pictureErr := plot.RenderLatentPNG(figures)
	encoded, encodeErr := html.EncodeFigures(figures)
	if err := errors.Join(pictureErr, encodeErr); err != nil {
		return drawnFigures{}, err
	}
	drawn := drawnFigures{Key: key, JSON: encoded, LatentPNG: picture, FontWarning: plot.DescribeMissingGlyphs(figures)}
	if drawn.FontWarning != "" { // The next run draws again, in case a font has been installed.
		return drawn, nil
	}
	// The file holds a sample of the dataset, so it is private. If it cannot be written, the next run draws again.
	if text, err := json.Marshal(drawn); err == nil {
		_ = renameio.WriteFile(cachePath, text, 0o600, renameio.WithTempDir(filepath.Dir(cachePath)))
	}
	return drawn, nil
}

// computeFiguresKey returns a digest of everything that a study's figures depend on.
func computeFiguresKey(status starter.Status) string {
	inputs := []any{build.GetVersion(), status.Submission.Plan}
	for _, job := range status.Jobs {
		inputs = append(inputs, job.State, job.Manifests, job.Progress.Step, job.Failure)
	}
	return artifacts.Digest([]byte(report.FormatJSON(inputs)))
}
