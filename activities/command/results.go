package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/training"
)

// maxOutputFiles limits the files under catalog.CommandOutputDirectory, each of which is an entry of the manifest.
const maxOutputFiles = 1000

// collectResults validates the files of a program that succeeded, and sets the step's outputs and values. It then stores
// the final checkpoint. A program with invalid results thus leaves no final checkpoint.
func (a *attempt) collectResults(ctx context.Context) error {
	names, err := a.listOutputFiles()
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return errors.New("the command exited with status 0, but wrote nothing to outputs/; it must write embeddings, scores.json or other files")
	}
	if err := a.collectCurve(); err != nil {
		return err
	}
	if err := a.collectScores(names); err != nil {
		return err
	}
	if a.data != nil && a.Kind == catalog.FitKind {
		if err := a.collectEmbeddings(names); err != nil {
			return err
		}
	}
	for name := range names {
		if err := a.SetOutputFile(catalog.CommandOutputPrefix+name, a.getOutputPath(name)); err != nil {
			return err
		}
	}
	return a.checkpoints.saveFinal(ctx)
}

// fileSet holds the slash-separated paths, relative to the output directory, of the files that have not been collected yet.
type fileSet map[string]bool

func (a *attempt) getOutputPath(name string) string {
	return a.directory.joinPath(catalog.CommandOutputDirectory, name)
}

func (a *attempt) listOutputFiles() (fileSet, error) {
	names := fileSet{}
	skippedName := ""
	err := fs.WalkDir(os.DirFS(a.getOutputPath("")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return ignoreMissing(err)
		}
		// This follows a symbolic link, such as one to the checkpoint.
		if info, err := os.Stat(a.getOutputPath(name)); err != nil || !info.Mode().IsRegular() {
			skippedName = name
			return nil
		}
		names[name] = true
		switch {
		case !utf8.ValidString(name):
			return fmt.Errorf("the name of the output %q is not valid UTF-8", name)
		case len(names) > maxOutputFiles:
			return fmt.Errorf("outputs/ has over %d files, which is the limit; put them in an archive", maxOutputFiles)
		}
		return nil
	})
	if skippedName != "" {
		a.AddWarning("its outputs that are not regular files, such as %q, are not stored", skippedName)
	}
	return names, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (a *attempt) collectCurve() error {
	if count := a.progress.invalidLineCount; count > 0 {
		a.AddWarning("its %s has lines that are not JSON objects whose step, total and loss are numbers; the number ignored is %d",
			catalog.CommandProgressFile, count)
	}
	if len(a.progress.curve) == 0 {
		return nil
	}
	curve := matrix.Dense{Cols: 2}
	for _, point := range a.progress.curve {
		curve.Data = append(curve.Data, float32(point[0]), float32(point[1]))
	}
	file, err := tensorfile.MarshalMatrices(map[string]matrix.Dense{catalog.CommandCurveMatrix: curve})
	a.SetOutput(catalog.CurveBlob, file)
	return err
}

// collectScores removes scoresFile from names. A model's scores become a blob, which its score step reads. Those of a
// command score are the step's values.
func (a *attempt) collectScores(names fileSet) error {
	if !names[scoresFile] && a.params.ScoreName == "" {
		return nil
	}
	delete(names, scoresFile)
	scores, err := readScores(a.getOutputPath(scoresFile))
	if err != nil {
		return fmt.Errorf("outputs/%s: %w", scoresFile, err)
	}
	hasOwnScore := false
	for _, key := range slices.Sorted(maps.Keys(scores)) {
		_, name, _ := strings.Cut(key, ".")
		hasOwnScore = hasOwnScore || name == a.params.ScoreName
		if a.params.ScoreName != "" && catalog.IsBuiltinScore(name) {
			return fmt.Errorf("outputs/%s has the score %s, which is built in; choose another name", scoresFile, name)
		}
		if scores[key] == nil {
			a.AddWarning("its score %s is null or not finite", key)
			return training.ErrDiverged
		}
	}
	if a.params.ScoreName == "" {
		file, err := json.Marshal(scores)
		a.SetOutput(catalog.ScoresBlob, file)
		return err
	}
	if !hasOwnScore {
		return fmt.Errorf("outputs/%s lacks the score %s, which is the command's name in the study", scoresFile, a.params.ScoreName)
	}
	for key, value := range scores {
		a.SetValue(key, *value)
	}
	return nil
}

// collectEmbeddings removes the file of each split from names. A program writes the embeddings of all splits, or of none.
func (a *attempt) collectEmbeddings(names fileSet) error {
	if !names["train.npy"] && !names["validation.npy"] && !names["test.npy"] {
		return nil
	}
	embeddings := map[string]matrix.Dense{}
	for _, split := range a.data.Splits() {
		name := split.Name + ".npy"
		isWritten := names[name]
		delete(names, name)
		embedding := matrix.New(0, a.params.Latent)
		if split.Rows.Len() > 0 {
			if !isWritten {
				return fmt.Errorf("outputs/%s is missing; a command that writes embeddings must write those of every split", name)
			}
			var err error
			embedding, err = formats.ReadNPYMatrix(a.getOutputPath(name), split.Rows.Len(), a.params.Latent)
			if errors.Is(err, formats.ErrShape) {
				err = fmt.Errorf("%w: one row for each row of inputs/%s, and as many columns as latent", err, name)
			}
			if err != nil {
				return fmt.Errorf("outputs/%s: %w", name, err)
			}
		}
		if !embedding.Finite() {
			a.AddWarning("its outputs/%s has a value that is NaN, or infinite in float32", name)
			return training.ErrDiverged
		}
		embeddings[split.Name] = embedding
	}
	file, err := tensorfile.MarshalMatrices(embeddings)
	a.SetOutput(catalog.EmbeddingsBlob, file)
	return err
}
