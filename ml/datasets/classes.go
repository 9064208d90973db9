package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/labels"
)

// ErrSmallClass matches the error for a class with too few rows or groups to occur in every split.
var ErrSmallClass = errors.New("too small to split")

func parseNumber(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && !math.IsNaN(v)
}

// assignClassIndices sets the Labels of each file from its rowLabels, and returns the class names by index. Numeric
// names come first, ordered by value, and then the others in lexical order.
func assignClassIndices(files ...*loadedFile) []string {
	indexByName := map[string]int32{}
	for _, file := range files {
		for _, name := range file.rowLabels {
			indexByName[name] = 0
		}
	}
	delete(indexByName, "")
	getSortKey := func(name string) float64 {
		if v, ok := parseNumber(name); ok {
			return v
		}
		return math.Inf(1)
	}
	names := slices.SortedFunc(maps.Keys(indexByName), func(a, b string) int {
		return cmp.Or(cmp.Compare(getSortKey(a), getSortKey(b)), cmp.Compare(a, b))
	})
	for i, name := range names {
		indexByName[name] = int32(i)
	}
	indexByName[""] = labels.None
	for _, file := range files {
		for _, name := range file.rowLabels {
			file.Labels = append(file.Labels, indexByName[name])
		}
	}
	return names
}

// warnOfSimilarClasses returns a warning for the first two classes that differ only in letter case or number format.
func warnOfSimilarClasses(classes []string) []string {
	spellings := map[string]string{}
	for _, name := range classes {
		normalized := strings.ToLower(name)
		if v, ok := parseNumber(name); ok {
			normalized = fmt.Sprint(v)
		}
		if other, seen := spellings[normalized]; seen {
			return []string{fmt.Sprintf("the labels %q and %q are two classes; "+
				"if they are the same class, spell them identically", other, name)}
		}
		spellings[normalized] = name
	}
	return nil
}

// checkClassSizes returns ErrSmallClass if a class among rows has fewer than splitCount units. groups holds the group
// of each row, or is empty. A unit is one group, or one row if there are no groups.
func (f *loadedFile) checkClassSizes(rows []int, groups []int32, splitCount int, options formats.Options) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return f.Labels[row] == labels.None })
	unitsByClass := map[int32][]int32{} // at most splitCount for each class
	unitName := "row"
	for _, row := range rows {
		unit := int32(row)
		if len(groups) > 0 {
			unit = groups[row]
			unitName = "group"
		}
		if units := unitsByClass[f.Labels[row]]; len(units) < splitCount && !slices.Contains(units, unit) {
			unitsByClass[f.Labels[row]] = append(units, unit)
		}
	}
	index := slices.IndexFunc(rows, func(row int) bool { return len(unitsByClass[f.Labels[row]]) < splitCount })
	if index < 0 {
		return nil
	}
	row := rows[index]
	advice := "correct the label, or set " + options.FormatSetting("stratify", "false") + " to split without regard to classes"
	if 2*len(unitsByClass) > len(rows) {
		advice = fmt.Sprintf("with %d classes in %d rows the labels look like measurements or ids, "+
			"so name another label or none", len(unitsByClass), len(rows))
	}
	size := english.Plural(len(unitsByClass[f.Labels[row]]), unitName, "")
	return fmt.Errorf("%s: class %q is %w: it has %s for %d splits; %s",
		f.formatPosition(row), f.rowLabels[row], ErrSmallClass, size, splitCount, advice)
}

// checkLabelled returns an error if the training or validation split has labels and all are labels.None, since no
// trial could then be selected. Otherwise it returns a warning that counts the unlabelled rows, if there are any.
func (d *Dataset) checkLabelled(options formats.Options) (warnings []string, _ error) {
	unlabelledCount := 0
	rowCount := 0
	for _, s := range d.Splits() {
		labelledCount := len(labels.FindLabelled(s.Labels))
		if labelledCount == 0 && len(s.Labels) > 0 && s.Split != &d.Test {
			return nil, fmt.Errorf("none of the %d rows of the %s split has a label; "+
				"label more rows, use no labels, or leave unlabelled rows out with %s",
				len(s.Labels), s.Name, options.FormatSetting("missing", "drop"))
		}
		unlabelledCount += len(s.Labels) - labelledCount
		rowCount += len(s.Labels)
	}
	if unlabelledCount == 0 {
		return nil, nil
	}
	warning := fmt.Sprintf("%d of %d rows have no label; "+
		"they are used like the others, except for accuracy and supervised methods", unlabelledCount, rowCount)
	return []string{warning}, nil
}
