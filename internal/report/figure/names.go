package figure

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/param"
)

// maxListedNames is the maximum number of known names that an error message lists.
const maxListedNames = 20

// findNames returns the distinct indices in known of the names in lists, in their order. An entry of lists is one name
// if known has it, and otherwise a CSV record of names. Spaces around a name are ignored unless known has it with them.
// kind is the noun for a name in an error message.
func findNames(kind string, known, lists []string) (indices []int, _ error) {
	for _, list := range lists {
		reader := csv.NewReader(strings.NewReader(list))
		reader.TrimLeadingSpace, reader.LazyQuotes = true, true
		names, err := reader.Read()
		if err != nil || slices.Contains(known, list) {
			names = []string{list}
		}
		for _, name := range names {
			if !slices.Contains(known, name) {
				name = strings.TrimSpace(name)
			}
			index := slices.Index(known, name)
			if index < 0 {
				return nil, config.BadInput("there is no %s %q; it must be one of %s.%s", kind, name, formatNames(known), param.Suggest(name, known))
			}
			if !slices.Contains(indices, index) {
				indices = append(indices, index)
			}
		}
	}
	return indices, nil
}

// formatNames joins at most maxListedNames of names with commas, and counts the others.
func formatNames(names []string) string {
	if len(names) <= maxListedNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(names[:maxListedNames], ", "), len(names)-maxListedNames)
}
