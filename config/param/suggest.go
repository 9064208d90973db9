package param

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns ` Did you mean "CHOICE"?` for the choice that FindNearest returns, or "" if there is none.
func Suggest(word string, choices []string) string {
	if best := FindNearest(word, choices); best != "" {
		return fmt.Sprintf(" Did you mean %q?", best)
	}
	return ""
}

// FindNearest returns the choice with the smallest case-insensitive edit distance from word, or "" if no choice is near
// enough for word to be a typo of it.
func FindNearest(word string, choices []string) string {
	word = strings.ToLower(word)
	best := ""
	minDistance := max(2, len(word)/3) + 1
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(word[:min(len(word), 100)], strings.ToLower(choice))
		if distance < minDistance && distance < len(choice) {
			best, minDistance = choice, distance
		}
	}
	return best
}
