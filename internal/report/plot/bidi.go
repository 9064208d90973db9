package plot

import (
	"slices"
	"unicode"

	"github.com/go-text/typesetting/bidi"
)

// listVisualRuns returns the runs of one embedding level in a left-to-right paragraph, from left to right. Level 1 is
// right-to-left text, and level 2 a number within it.
func listVisualRuns(runes []rune) (runs []bidi.Run) {
	logicalRuns := new(bidi.Paragraph).Segment(runes, bidi.LeftToRight)
	for i := range logicalRuns.NumRuns() {
		runs = append(runs, splitLeadingNumber(runes, logicalRuns.Run(i))...)
	}
	start := 0
	for end := range len(runs) + 1 { // This is rule L2 of Unicode's bidirectional algorithm.
		if end == len(runs) || runs[end].Level == 0 {
			slices.Reverse(runs[start:end])
			start = end + 1
		}
	}
	return runs
}

// splitLeadingNumber separates a number at level 2 from the words at level 0 that follow it. The library joins them in one run,
// because they have the same direction.
func splitLeadingNumber(runes []rune, run bidi.Run) []bidi.Run {
	numberLength := slices.IndexFunc(runes[run.Start:run.End], unicode.IsLetter)
	for numberLength > 0 && !unicode.IsNumber(runes[run.Start+numberLength-1]) {
		numberLength--
	}
	if run.Level != 2 || numberLength <= 0 {
		return []bidi.Run{run}
	}
	return []bidi.Run{{Start: run.Start, End: run.Start + numberLength, Level: run.Level}, {Start: run.Start + numberLength, End: run.End}}
}
