package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/starter"
)

// This file recognizes a study's files by their contents. Release 0.1.0 wrote them without the hidden ownership
// file of package output, and a directory can be copied without its hidden files. A file that cannot be read matches nothing.

var (
	reportTitlePattern   = regexp.MustCompile(`<meta name="generator" content="isosweep">\n<title>(.*) · isosweep</title>`)
	resultsHeaderPattern = regexp.MustCompile(`^id,model,metric,latent,seed,state,selected,steps,(.*,)?supervised,caveats,digest,error\n`)
)

// isStudyOutput reports whether the named file in directory has the form in which run or report writes it for study.
func isStudyOutput(directory, study, name string) bool {
	contents, _ := os.ReadFile(filepath.Join(directory, name))
	switch name {
	case resultsFile: // It lacks the study's name, so the directory's name or the report must match.
		_, err := csv.NewReader(bytes.NewReader(contents)).ReadAll()
		return err == nil && resultsHeaderPattern.Match(contents) &&
			(filepath.Base(directory) == study || isStudyOutput(directory, study, reportFile))
	case pictureFile: // Go's encoder puts the pixels right after the header, where image editors add metadata.
		const secondChunkOffset = 37 // The signature has 8 bytes, the header chunk 25, and the next chunk's length 4.
		_, err := os.Stat(filepath.Join(directory, resultsFile))
		return err == nil && bytes.Index(contents, []byte("IDAT")) == secondChunkOffset && isStudyOutput(directory, study, reportFile)
	}
	title := reportTitlePattern.FindSubmatch(contents)
	return title != nil && html.UnescapeString(string(title[1])) == study
}

// newFigureMatcher returns a function that reports whether a file in directory is a figure that release 0.1.0 drew for
// the study. That release listed the figures' digests without the study, but each figure's CSV file has trial IDs.
func newFigureMatcher(directory string, status starter.Status) func(name string) bool {
	var digests map[string][]string
	text, _ := os.ReadFile(filepath.Join(directory, ".isosweep-figures.json"))
	_ = json.Unmarshal(text, &digests)
	showsStudy := sync.OnceValue(func() bool {
		trialIDs := map[string]bool{}
		for _, trial := range status.Results().Trials {
			trialIDs[trial.ID] = true
		}
		idPattern := regexp.MustCompile(`\b[0-9a-f]{12}\b`)
		for name := range digests {
			if strings.HasSuffix(name, ".csv") {
				table, _ := os.ReadFile(filepath.Join(directory, name))
				if slices.ContainsFunc(idPattern.FindAll(table, -1), func(id []byte) bool { return trialIDs[string(id)] }) {
					return true
				}
			}
		}
		return false
	})
	return func(name string) bool {
		contents, _ := os.ReadFile(filepath.Join(directory, name))
		return slices.Contains(digests[name], artifacts.Digest(contents)) && showsStudy()
	}
}
