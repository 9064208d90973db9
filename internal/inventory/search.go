package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config"
)

// Search returns, latest first, the artifacts that match every word of query. A study other than "" limits the search.
// A word matches a substring of a kind, label, study, tag or owner, or a prefix of a key or of an output's digest.
func (index Index) Search(query, study string) []*Artifact {
	words := strings.Fields(strings.ToLower(query))
	matches := []*Artifact{}
	for _, artifact := range index {
		fields := slices.Concat([]string{artifact.Kind, artifact.Label}, artifact.Studies, artifact.Tags, artifact.Owners)
		text := strings.ToLower(strings.Join(fields, " "))
		isMismatch := func(word string) bool {
			return !strings.Contains(text, word) && !strings.HasPrefix(artifact.Key, word) && !artifact.hasOutput(word)
		}
		if !slices.ContainsFunc(words, isMismatch) && (study == "" || slices.Contains(artifact.Studies, study)) {
			matches = append(matches, artifact)
		}
	}
	return sortLatestFirst(matches)
}

// hasOutput reports whether the digest of an output starts with digestPrefix.
func (a *Artifact) hasOutput(digestPrefix string) bool {
	for _, digest := range a.Outputs {
		if strings.HasPrefix(digest, digestPrefix) {
			return true
		}
	}
	return false
}

// isPassThrough reports whether the step outputs one of its input files unchanged, as it does with an imported encoder.
func (a *Artifact) isPassThrough() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.Step.Files)), a.hasOutput)
}

func (index Index) listLatestFirst() []*Artifact {
	return sortLatestFirst(slices.Collect(maps.Values(index)))
}

// sortLatestFirst sorts list in place, by descending Finished and then by Key, and returns it.
func sortLatestFirst(list []*Artifact) []*Artifact {
	slices.SortFunc(list, func(a, b *Artifact) int { return cmp.Or(b.Finished.Compare(a.Finished), cmp.Compare(a.Key, b.Key)) })
	return list
}

// FindArtifact returns the artifact whose key starts with prefix or, if there is none, whose output has such a digest.
func (index Index) FindArtifact(prefix string) (*Artifact, error) {
	matches := index.matchPrefix(prefix)
	switch len(matches) {
	case 0:
		return nil, config.BadInput(`no result has the ID or the digest %s; "isosweep artifacts ls" shows them`, prefix)
	case 1:
		return matches[0], nil
	}
	return nil, config.BadInput(`%d results match %s; "isosweep artifacts ls %[2]s" shows their IDs`, len(matches), prefix)
}

// matchPrefix returns the first of these groups that is not empty: the artifacts whose key starts with prefix, the
// artifacts that computed an output whose digest starts with prefix, and the artifacts that pass such an output through.
func (index Index) matchPrefix(prefix string) []*Artifact {
	var byKey, producers, passThroughs []*Artifact
	for _, artifact := range index {
		switch {
		case strings.HasPrefix(artifact.Key, prefix):
			byKey = append(byKey, artifact)
		case !artifact.hasOutput(prefix):
		case artifact.isPassThrough():
			passThroughs = append(passThroughs, artifact)
		default:
			producers = append(producers, artifact)
		}
	}
	if len(byKey) > 0 {
		return byKey
	}
	if len(producers) > 0 {
		return producers
	}
	return passThroughs
}
