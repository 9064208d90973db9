package formats

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// formatCount formats n with thousands separators.
func formatCount[T int | int64 | float64](n T) string { return humanize.Commaf(float64(n)) }

// quoteTruncated quotes the first 60 characters of text, so that a file's contents can neither flood nor control a terminal.
func quoteTruncated(text string) string {
	const maxLength = 60
	if start := fmt.Sprintf("%.*s", maxLength, text); start != text {
		return strconv.Quote(start + "…")
	}
	return strconv.Quote(text)
}

// formatNames quotes the first few names and counts the rest.
func formatNames(names []string) string {
	const maxShown = 8
	var shown []string
	for _, name := range names[:min(maxShown, len(names))] {
		shown = append(shown, quoteTruncated(name))
	}
	if len(names) > maxShown {
		return fmt.Sprintf("%s and %s more", strings.Join(shown, ", "), formatCount(len(names)-maxShown))
	}
	return strings.Join(shown, ", ")
}

// formatDims formats the shape of an array, such as 100×28×28.
func formatDims(dims []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(dims), "[]"), " ", "×")
}
