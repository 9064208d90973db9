package builtin

import (
	"context"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/scores"
)

const (
	// neighborhoodSampleRows is the size of the sample for trustworthiness and continuity, which compare all pairs of rows.
	neighborhoodSampleRows = 1000
	neighborhoodSize       = 10
	// geodesicSourceCount is the number of rows from which graph distances are measured.
	geodesicSourceCount = 100
)

// referenceNeighborhoods describes a split's rows in the data space, to which each trial's embeddings are compared.
type referenceNeighborhoods struct {
	geodesics *scores.Geodesics
	// sample holds row indices, and space the neighborCount nearest neighbors of each among them. space is nil if the sample
	// is too small.
	sample        []int
	neighborCount int
	space         *scores.Space
}

func (s *stepRun) loadReferenceNeighborhoods(ctx context.Context, split datasets.NamedSplit) (referenceNeighborhoods, error) {
	return s.resources.references.Get(s.datasetDigest+split.Name, func() (reference referenceNeighborhoods, err error) {
		reference.geodesics, err = scores.NewGeodesics(ctx, s.Device, split.Rows, neighborhoodSize, geodesicSourceCount, 0)
		if err != nil {
			return reference, err
		}
		reference.sample = sampleIndices(split.Rows.Len(), neighborhoodSampleRows)
		reference.neighborCount = min(neighborhoodSize, (len(reference.sample)-1)/2)
		if reference.neighborCount > 0 {
			reference.space, err = scores.NewSpace(ctx, s.Device, matrix.Gather(split.Rows, reference.sample), reference.neighborCount)
		}
		return reference, err
	})
}

// scoreNeighborhoods records geodesic_correlation, trustworthiness and continuity for the embeddings of a split.
func (s *stepRun) scoreNeighborhoods(ctx context.Context, split datasets.NamedSplit, embeddings matrix.Dense) error {
	reference, err := s.loadReferenceNeighborhoods(ctx, split)
	if err != nil {
		return err
	}
	s.SetScore(split.Name, "geodesic_correlation", reference.geodesics.Correlation(embeddings))
	if reference.space == nil {
		return nil
	}
	latentSpace, err := scores.NewSpace(ctx, s.Device, matrix.Gather(embeddings, reference.sample), reference.neighborCount)
	if err != nil {
		return err
	}
	trustworthiness, err := reference.space.Trustworthiness(ctx, latentSpace)
	if err != nil {
		return err
	}
	continuity, err := reference.space.Continuity(ctx, latentSpace)
	if err != nil {
		return err
	}
	s.SetScore(split.Name, "trustworthiness", trustworthiness)
	s.SetScore(split.Name, "continuity", continuity)
	return nil
}
