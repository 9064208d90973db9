package formats

import (
	"fmt"
	"slices"
)

// warningList records everything that was skipped or converted. A recurring warning is stored once, with a count.
type warningList struct{ list []warning }

type warning struct {
	text          string
	firstLocation string // where a recurring warning first applied
	count         int    // 0 for a warning that cannot recur
}

func (w *warningList) add(format string, args ...any) {
	w.list = append(w.list, warning{text: fmt.Sprintf(format, args...)})
}

// addRecurring counts one occurrence of the warning text. It calls formatLocation only for the first occurrence.
func (w *warningList) addRecurring(text string, formatLocation func() string) {
	if i := w.findIndex(text); i >= 0 {
		w.list[i].count++
		return
	}
	w.list = append(w.list, warning{text, formatLocation(), 1})
}

// moveFrom merges later, which holds the warnings of later rows, into the list, and empties it.
func (w *warningList) moveFrom(later *warningList) {
	for _, next := range later.list {
		if i := w.findIndex(next.text); i >= 0 {
			w.list[i].count += next.count
		} else {
			w.list = append(w.list, next)
		}
	}
	later.list = nil
}

func (w *warningList) findIndex(text string) int {
	return slices.IndexFunc(w.list, func(old warning) bool { return old.text == text })
}

// formatLines returns one line for each warning, starting with path.
func (w *warningList) formatLines(path string) []string {
	var lines []string
	for _, entry := range w.list {
		line := path + ": " + entry.text
		if entry.count == 1 {
			line += fmt.Sprintf(" (%s)", entry.firstLocation)
		} else if entry.count > 1 {
			line += fmt.Sprintf(" (%s and %s more)", entry.firstLocation, formatCount(entry.count-1))
		}
		lines = append(lines, line)
	}
	return lines
}
