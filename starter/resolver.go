package starter

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/ingest"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/step"
)

// inputResolver resolves a study's paths and references to digests for planner.BuildPlan, and collects the files to
// upload. It reads each file once.
type inputResolver struct {
	ctx       context.Context
	client    *Client
	studyName string

	// files, warnings and importedKeys become the corresponding fields of Prepared.
	files        map[string]File
	warnings     []string
	importedKeys map[string]bool

	// These fields cache the results of the Resolve methods.
	digestsByOrigin   map[string]string
	backbonesByDigest map[string]catalog.Backbone
	localCopies       map[localCopyKey]map[string]catalog.File
}

type localCopyKey struct{ dataset, directory string }

func newInputResolver(ctx context.Context, client *Client, studyName string) *inputResolver {
	return &inputResolver{
		ctx: ctx, client: client, studyName: studyName,
		files:             map[string]File{},
		importedKeys:      map[string]bool{},
		digestsByOrigin:   map[string]string{},
		backbonesByDigest: map[string]catalog.Backbone{},
		localCopies:       map[localCopyKey]map[string]catalog.File{},
	}
}

// addFile adds data to the files to upload, and returns its digest.
func (r *inputResolver) addFile(origin string, data []byte) string {
	digest := artifacts.Digest(data)
	r.files[digest] = File{Origin: origin, Data: data}
	r.digestsByOrigin[origin] = digest
	return digest
}

// ResolveDataset returns the files of the named built-in dataset: the local copy in directory, or the published files
// if directory is "".
func (r *inputResolver) ResolveDataset(name, directory string) (map[string]catalog.File, error) {
	publishedFiles := catalog.Datasets()[name].Files
	if directory == "" || publishedFiles == nil {
		return maps.Clone(publishedFiles), nil
	}
	key := localCopyKey{name, directory}
	if files, cached := r.localCopies[key]; cached {
		return files, nil
	}
	localFiles, err := ingest.ReadLocalCopy(name, directory)
	if err != nil {
		return nil, err
	}
	files := map[string]catalog.File{}
	for fileName, file := range localFiles {
		files[fileName] = file.File
		r.files[file.SHA256] = File{Origin: file.Path, Data: file.Data}
	}
	r.localCopies[key] = files
	return files, nil
}

// ResolveCustomDataset reads a custom dataset, and returns the blob's digest and the dataset's description.
func (r *inputResolver) ResolveCustomDataset(spec config.Dataset) (string, step.Dataset, error) {
	dataset, err := ingest.ReadCustomDataset(r.ctx, spec)
	r.warnings = dataset.Warnings
	return r.addFile(spec.Path, dataset.Blob), dataset.Metadata, err
}

// ResolveConstraints reads the file at path as the study's chunklets or pairs, and returns the digest of its blob.
func (r *inputResolver) ResolveConstraints(paramName, path string) (string, error) {
	origin := paramName + ": " + path
	if digest, cached := r.digestsByOrigin[origin]; cached {
		return digest, nil
	}
	blob, err := ingest.ReadConstraints(paramName, path)
	return r.addFile(origin, blob), err
}

// ResolveCommandFiles archives the files of a command, and returns the archive's digest.
func (r *inputResolver) ResolveCommandFiles(paths map[string]string) (string, error) {
	archive, err := ingest.ArchiveFiles(paths)
	digest := artifacts.Digest(archive)
	r.files[digest] = File{Origin: slices.Min(slices.Collect(maps.Values(paths))), Data: archive}
	return digest, err
}

// ResolveDigest returns the digest of the file that reference identifies: a hub file, an absolute path, or the model of
// a stored result with that ID or tag.
func (r *inputResolver) ResolveDigest(reference string) (string, error) {
	if digest, cached := r.digestsByOrigin[reference]; cached {
		return digest, nil
	}
	if file, isOnHub := catalog.ParseHubReference(reference); isOnHub {
		return r.resolveHubFile(reference, file)
	}
	if filepath.IsAbs(reference) {
		data, err := ingest.ReadFile(reference)
		if err != nil {
			return "", config.BadInput("cannot read %s: %w", reference, err)
		}
		return r.addFile(reference, data), nil
	}
	model, err := jobstate.FindModel(r.ctx, r.client.Store, reference)
	if err != nil {
		return "", err
	}
	digest, hasModel := model.Manifest.Outputs[catalog.ModelBlob]
	if !hasModel {
		return "", config.BadInput("%s is the trial of a command, so it has no network that isosweep can read", reference)
	}
	data, err := r.client.Store.GetBlob(r.ctx, digest)
	if err != nil {
		return "", jobstate.ExplainCorruption(err)
	}
	r.importedKeys[model.Key] = true
	return r.addFile(reference, data), nil
}

// ResolveBackbone returns the architecture of the encoder that reference identifies, for cost estimates.
func (r *inputResolver) ResolveBackbone(reference string) (catalog.Backbone, error) {
	digest, err := r.ResolveDigest(reference)
	if err != nil {
		return catalog.Backbone{}, err
	}
	if backbone, cached := r.backbonesByDigest[digest]; cached {
		return backbone, nil
	}
	backbone, err := ingest.ReadBackbone(r.files[digest].Data)
	if err != nil {
		return backbone, config.BadInput("%s: %w", reference, err)
	}
	r.backbonesByDigest[digest] = backbone
	return backbone, nil
}
