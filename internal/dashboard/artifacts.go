package dashboard

import (
	"errors"
	"net/url"
	"strconv"
	"time"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/inventory"
)

// The page sizes of search results, and of the list of artifacts that depend on one artifact.
const searchPageSize, dependentsPageSize = 100, 12

// artifactPage is one page of a list of artifacts, newest first.
type artifactPage struct {
	Rows       []*inventory.Artifact `json:"rows"`
	Offset     int                   `json:"from"`
	Size       int                   `json:"size"`
	TotalCount int                   `json:"total"`
}

func newArtifactPage(rows []*inventory.Artifact, from, size int) artifactPage {
	from = min(max(from, 0), len(rows))
	page := append([]*inventory.Artifact{}, rows[from:min(from+size, len(rows))]...) // Never null in JSON.
	return artifactPage{Rows: page, Offset: from, Size: size, TotalCount: len(rows)}
}

func getIndexExtraTTL(index inventory.Index) time.Duration {
	return time.Second + time.Duration(len(index))*time.Millisecond
}

// readIndex returns every artifact of the store. Requests share the result, so they must not modify it.
func (d *Dashboard) readIndex() (inventory.Index, error) {
	return d.index.get(singleCacheKey, func(previous inventory.Index) (inventory.Index, error) {
		index, err := inventory.ReadIndex(d.ctx, d.store, previous)
		if err != nil {
			return previous, err
		}
		err = d.forEachStudy(func(_ string, s studySnapshot, readErr error) {
			if readErr == nil {
				index.AddStudy(s.Submission, s.Plan, s.jobLabels)
			}
		})
		return index, errors.Join(err, index.AddTags(d.ctx, d.store))
	})
}

// searchArtifacts returns the page at offset "from" of the artifacts that match the words "q" and, if given, "study".
func (d *Dashboard) searchArtifacts(query url.Values) (any, error) {
	index, err := d.readIndex()
	if err != nil {
		return nil, err
	}
	from, _ := strconv.Atoi(query.Get("from")) // A value that is not an integer selects the first page.
	return newArtifactPage(index.Search(query.Get("q"), query.Get("study")), from, searchPageSize), nil
}

// artifactView is one artifact with all ancestors and one page of descendants.
type artifactView struct {
	*inventory.Artifact
	Manifest    artifacts.Manifest `json:"manifest"`
	Ancestors   artifactPage       `json:"up"`
	Descendants artifactPage       `json:"down"`
}

func (d *Dashboard) getArtifact(query url.Values) (any, error) {
	index, err := d.readIndex()
	if err != nil {
		return nil, err
	}
	artifact := index[query.Get("key")]
	if artifact == nil {
		return nil, config.BadInput("The store has no result with this key. If its step is running, it will appear here.")
	}
	manifest, err := d.store.GetManifest(d.ctx, artifact.Key)
	lineage := index.BuildLineage()
	from, _ := strconv.Atoi(query.Get("from"))
	ancestors := lineage.ListAncestors(artifact)
	ancestorPage := newArtifactPage(ancestors, 0, len(ancestors))
	descendantPage := newArtifactPage(lineage.ListDescendants(artifact), from, dependentsPageSize)
	return artifactView{Artifact: artifact, Manifest: manifest, Ancestors: ancestorPage, Descendants: descendantPage}, err
}
