package formats

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// nameIndex finds columns, or the members of an .npz, by name.
type nameIndex struct {
	names        []string
	byFoldedName map[string][]int
}

func newNameIndex(names []string) nameIndex {
	index := nameIndex{names, make(map[string][]int, len(names))}
	for i, name := range names {
		key := foldName(name)
		index.byFoldedName[key] = append(index.byFoldedName[key], i)
	}
	return index
}

// foldName returns name in lower case and Unicode NFC, trimmed, with each run of white space replaced by one space.
func foldName(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(name))), " ")
}

// find returns the index of the name that equals name after folding, or -1. If several do, it needs an exact match.
func (x nameIndex) find(name string) (int, error) {
	matches := x.byFoldedName[foldName(name)]
	if len(matches) == 0 {
		return -1, nil
	}
	var spellings []string
	for _, i := range matches {
		if len(matches) == 1 || x.names[i] == strings.TrimSpace(name) {
			return i, nil
		}
		spellings = append(spellings, x.names[i])
	}
	return -1, fmt.Errorf("%s could mean any of %s; spell it as the file does", quoteTruncated(name), formatNames(spellings))
}

// findRequired is like find, but an absent name is an error. key is the option that gave the name.
func (x nameIndex) findRequired(key, name string, options Options) (int, error) {
	i, err := x.find(name)
	if i < 0 && err == nil {
		err = fmt.Errorf("%s matches no name in the file; %s", options.FormatSetting(key, name), x.formatSuggestion(name))
	}
	return i, err
}

// formatSuggestion returns a message with the name nearest to name by edit distance, and the first few names.
func (x nameIndex) formatSuggestion(name string) string {
	const maxLength = 100 // bounds the time to compute an edit distance
	truncate := func(name string) string { return fmt.Sprintf("%.*s", maxLength, foldName(name)) }
	name = truncate(name)
	nearest := ""
	minDistance := maxLength + 1
	for _, other := range x.names {
		if distance := levenshtein.ComputeDistance(name, truncate(other)); distance < minDistance {
			nearest = other
			minDistance = distance
		}
	}
	return fmt.Sprintf("the nearest is %s, among %s", quoteTruncated(nearest), formatNames(x.names))
}
