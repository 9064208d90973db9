package inventory

import (
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
)

// Lineage is the dependency graph of the artifacts. The parents of an artifact are its input steps and the producers of
// its input files, such as the trial whose encoder a metric imports. Every list is sorted latest first.
type Lineage struct {
	Parents, Children map[*Artifact][]*Artifact
	// Producers holds, by digest, the artifacts that computed a blob.
	Producers map[string][]*Artifact
}

// BuildLineage returns the dependency graph of the index.
func (index Index) BuildLineage() Lineage {
	lineage := Lineage{Parents: map[*Artifact][]*Artifact{}, Children: map[*Artifact][]*Artifact{}, Producers: map[string][]*Artifact{}}
	sorted := index.listLatestFirst()
	for _, artifact := range sorted {
		if artifact.isPassThrough() {
			continue
		}
		for _, digest := range artifact.Outputs {
			lineage.Producers[digest] = append(lineage.Producers[digest], artifact)
		}
	}
	for _, artifact := range sorted {
		var parents []*Artifact
		for _, key := range artifact.Step.Inputs {
			if index[key] != nil {
				parents = append(parents, index[key])
			}
		}
		for _, digest := range artifact.Step.Files {
			parents = append(parents, lineage.Producers[digest]...)
		}
		lineage.Parents[artifact] = slices.Compact(sortLatestFirst(parents))
		for _, parent := range lineage.Parents[artifact] {
			lineage.Children[parent] = append(lineage.Children[parent], artifact)
		}
	}
	return lineage
}

// groupProjections returns the stored 2-D projections of embeddings by the key of their score step, latest first. It
// includes every version of the projection step.
func (index Index) groupProjections() map[string][]*Artifact {
	projections := map[string][]*Artifact{}
	for _, artifact := range index {
		if artifact.Kind == catalog.ProjectKind {
			scoreKey := artifact.Step.Inputs[catalog.ScoreKind]
			projections[scoreKey] = append(projections[scoreKey], artifact)
		}
	}
	for _, group := range projections {
		sortLatestFirst(group)
	}
	return projections
}

// ListAncestors returns the artifacts that artifact depends on, directly or not, latest first.
func (l Lineage) ListAncestors(artifact *Artifact) []*Artifact {
	return traverseEdges(artifact, l.Parents)
}

// ListDescendants returns the artifacts that depend on artifact, directly or not, latest first.
func (l Lineage) ListDescendants(artifact *Artifact) []*Artifact {
	return traverseEdges(artifact, l.Children)
}

// traverseEdges returns the artifacts that are reachable from start, excluding start.
func traverseEdges(start *Artifact, edges map[*Artifact][]*Artifact) []*Artifact {
	queue := []*Artifact{start}
	visited := map[*Artifact]bool{start: true}
	for i := 0; i < len(queue); i++ {
		for _, next := range edges[queue[i]] {
			if !visited[next] {
				visited[next] = true
				queue = append(queue, next)
			}
		}
	}
	return sortLatestFirst(queue[1:])
}
