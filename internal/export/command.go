package export

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
)

// commandArchiveFile holds the files of a trial's command.
const commandArchiveFile = "files.tar"

// listCommandBlobs returns, by file name, the digests of the archive and of the further outputs of a trial's command.
func (e *exporter) listCommandBlobs() map[string]string {
	digests := map[string]string{}
	if digest := e.trial.Job.GetStep(catalog.FitKind).Files[catalog.CommandArchive]; digest != "" {
		digests[commandArchiveFile] = digest
	}
	for name, digest := range e.trial.Fit.Outputs {
		if isCommandOutput(name) {
			digests[name] = digest
		}
	}
	return digests
}

// isCommandOutput reports whether name is a path inside the export's subdirectory for a command's outputs.
func isCommandOutput(name string) bool {
	relativePath, hasPrefix := strings.CutPrefix(name, catalog.CommandOutputPrefix)
	return hasPrefix && filepath.IsLocal(relativePath)
}

// lazyBlobReader opens a blob at the first Read, so that an export reads one of its many blobs at a time. It closes the blob
// at its end, or on an error.
type lazyBlobReader struct {
	ctx    context.Context
	store  *artifacts.Store
	digest string
	blob   io.ReadCloser
}

func (r *lazyBlobReader) Read(buffer []byte) (int, error) {
	if r.blob == nil {
		blob, err := r.store.OpenBlob(r.ctx, r.digest)
		if err != nil {
			return 0, err
		}
		r.blob = blob
	}
	count, err := r.blob.Read(buffer)
	if err != nil {
		_ = r.blob.Close()
	}
	return count, err
}
