package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/datasets/fashionsample"
)

// mirrorIdleTimeout is how long a mirror may send nothing before the next one is tried.
const mirrorIdleTimeout = 20 * time.Second

// readOrDownloadFile returns the entry of the step's Files called name. If the store lacks it, and it is a published file
// or default weights, it is downloaded.
func (s *stepRun) readOrDownloadFile(ctx context.Context, name string) ([]byte, error) {
	file, err := s.ReadFile(ctx, name)
	if !artifacts.IsMissingOrCorrupt(err) {
		return file, err
	}
	digest := s.Files[name]
	if weights, isDefault := catalog.LookupDefaultWeights(digest); isDefault {
		return s.downloadWeights(ctx, weights) // The step stores them as its output.
	}
	datasetName, isPublished := catalog.LookupPublishedFile(digest)
	switch {
	case !isPublished:
		// err is not wrapped, since no earlier step can rebuild the file.
		return nil, fmt.Errorf("%s: %s; run the study again to upload it", name, err.Error())
	case datasetName == catalog.SampleDataset:
		return fashionsample.ReadFile(name)
	}
	return s.downloadDatasetFile(ctx, datasetName, name)
}

// downloadDatasetFile downloads a published file of a built-in dataset, and adds it to the store.
func (s *stepRun) downloadDatasetFile(ctx context.Context, datasetName, fileName string) ([]byte, error) {
	published := catalog.Datasets()[datasetName].Files[fileName]
	download := datasets.Download{
		SHA256: published.SHA256, Size: published.Size, KeepCompressed: strings.HasSuffix(fileName, ".gz"),
		IdleTimeout: mirrorIdleTimeout, Downloader: &s.resources.Downloader,
	}
	for _, mirror := range s.resources.listMirrors(datasetName) {
		download.URLs = append(download.URLs, mirror+"/"+strings.TrimSuffix(fileName, ".gz")+".gz")
	}
	s.ReportWait("the download of " + fileName)
	file, err := download.Fetch(ctx)
	if err != nil {
		return nil, wrapDownloadError("the mirrors", fmt.Errorf("cannot download %s of %s, since %w", fileName, datasetName, err),
			fmt.Sprintf("put its files in a directory and write dataset: {name: %s, path: DIRECTORY}", datasetName))
	}
	return file, s.WriteToStore(ctx, func(ctx context.Context) error {
		_, err := s.Store.PutBlob(ctx, file)
		return err
	})
}

// listMirrors returns the URL prefixes under which the files of a built-in dataset are served.
func (r *Resources) listMirrors(datasetName string) (prefixes []string) {
	if len(r.Mirrors) == 0 {
		return catalog.Datasets()[datasetName].Mirrors
	}
	for _, mirror := range r.Mirrors {
		prefixes = append(prefixes, strings.TrimSuffix(mirror, "/")+"/"+datasetName)
	}
	return prefixes
}

func (s *stepRun) downloadWeights(ctx context.Context, source catalog.HubFile) (file []byte, err error) {
	s.ReportWait("the download of " + source.String())
	hub := s.resources.Hub
	hub.Downloader = &s.resources.Downloader
	if source.SHA256 == "" {
		file, err = hub.Fetch(ctx, source.Repository, source.Revision, source.Name)
	} else {
		file, err = hub.FetchPinned(ctx, source.Repository, source.Revision, source.Name, source.SHA256)
	}
	if err != nil {
		return nil, wrapDownloadError("the hub", err, "write weights: FILE.safetensors in the method")
	}
	return file, nil
}

// wrapDownloadError marks err as transient while the downloader allows another attempt. After that it appends
// localCopyAdvice, which completes "To use a local copy, …".
func wrapDownloadError(service string, err error, localCopyAdvice string) error {
	if errors.Is(err, datasets.ErrUnavailable) {
		return fmt.Errorf("%w\nTo use a local copy, %s", err, localCopyAdvice)
	}
	return executor.TransientError{Resource: service, Cause: err}
}
