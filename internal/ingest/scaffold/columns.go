package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
)

// These match the conventional names of columns and arrays that hold labels or groups.
var (
	labelNamePattern = regexp.MustCompile(`(?i)^(y|y[_ .-]?(train|test|val|valid|validation))$|` +
		`(^|[_ .-])(labels?|class|classes|targets?|species|variety|cultivar|category|diagnosis|outcome|cluster|cell[_ .-]?type|type)$`)
	groupNamePattern = regexp.MustCompile(`(?i)^(group|patient|subject|donor|participant|animal|mouse|speaker|user)([_ .-]?(id|no|number))?$`)
)

// A column is guessed to hold classes if it has at most maxClasses values, and groups if it has at least minGroups.
const maxClasses, minGroups = 100, 8

// guessColumns assigns each column of a table a role: label, id, group, ignored or feature.
func (g *generator) guessColumns(table formats.FileInfo) {
	unassignedColumns := slices.DeleteFunc(slices.Clone(table.Columns), func(c formats.ColumnInfo) bool {
		isUnnamed := strings.HasPrefix(c.Name, "Unnamed: ") || formats.IsGeneratedIndexName(c.Name)
		isAssignedByUser := containsName(g.ReadOptions.Ignore, c.Name) || containsName(g.ReadOptions.Columns, c.Name)
		return c.IsSkipped && !c.Unique && isUnnamed || isAssignedByUser
	})
	// takeColumn removes and returns the column named givenName or, if that is "", the first column that satisfies one
	// of predicates, which are tried in order.
	takeColumn := func(givenName string, predicates ...func(formats.ColumnInfo) bool) formats.ColumnInfo {
		if givenName != "" {
			hasGivenName := func(c formats.ColumnInfo) bool { return strings.EqualFold(c.Name, strings.TrimSpace(givenName)) }
			predicates = []func(formats.ColumnInfo) bool{hasGivenName}
		}
		for _, predicate := range predicates {
			if i := slices.IndexFunc(unassignedColumns, predicate); i >= 0 {
				c := unassignedColumns[i]
				unassignedColumns = slices.Delete(unassignedColumns, i, i+1)
				return c
			}
		}
		return formats.ColumnInfo{Name: givenName}
	}
	hasFewValues := func(c formats.ColumnInfo) bool { return c.DistinctCount <= min(maxClasses, table.Rows/3) }
	// A column with a few words among its numbers is not text. Nor is one of formatted numbers such as (1.5) or 12%,
	// unless it has as few values as classes do and no plain numbers.
	isText := func(c formats.ColumnInfo) bool {
		valueCount := table.Rows - c.MissingCount
		isMostlyWords := 2*(c.NonNumericCount-c.FormattedCount) > valueCount
		return isMostlyWords || c.NonNumericCount > 0 && c.NonNumericCount == valueCount && hasFewValues(c)
	}
	hasClasses := func(c formats.ColumnInfo) bool {
		return (isText(c) || c.IsInteger || c.Categorical) && c.DistinctCount > 1 && hasFewValues(c) && c.Name != g.ReadOptions.ID &&
			c.Name != g.Group
	}
	group := takeColumn(g.Group, func(c formats.ColumnInfo) bool {
		return groupNamePattern.MatchString(c.Name) && !c.Unique && c.MissingCount == 0 && c.DistinctCount >= minGroups &&
			c.Name != g.Label && c.Name != g.ReadOptions.ID
	})
	var label formats.ColumnInfo
	if g.Label != "none" && g.Labels == "" {
		label = takeColumn(g.Label,
			func(c formats.ColumnInfo) bool {
				mayBeCoordinate := !isText(c) && len(c.Name) <= 1 && c.DistinctCount > 20 // An integer column named y is ambiguous.
				return hasClasses(c) && labelNamePattern.MatchString(c.Name) && !mayBeCoordinate
			},
			func(c formats.ColumnInfo) bool { return hasClasses(c) && isText(c) },
			func(c formats.ColumnInfo) bool { return hasClasses(c) && c.Categorical })
	}
	id := takeColumn(g.ReadOptions.ID,
		func(c formats.ColumnInfo) bool { return c.Unique && isText(c) },
		func(c formats.ColumnInfo) bool { return c.Unique && c.Index },
		func(c formats.ColumnInfo) bool { return c.LooksLikeID && c.MissingCount == 0 })
	if id.Numeric && !id.IsSkipped && g.ReadOptions.ID == "" {
		g.warnings = append(g.warnings, fmt.Sprintf(
			"column %q is taken for the id; if it is a measurement, list it with the others in %s",
			id.Name, g.ReadOptions.FormatSetting("columns", "...")))
	}
	g.setColumn("label", label.Name,
		fmt.Sprintf("%d classes, which score the embeddings; only rca, itml and classifier train on them", label.DistinctCount),
		"without classes, winners are picked by trustworthiness")
	g.setColumn("id", id.Name, "kept beside each row's embedding", "kept beside each row's embedding")
	g.setColumn("group", group.Name, "rows with one value stay in one split", "rows with one value, such as a patient's, stay in one split")
	var missingCount int
	if len(g.ReadOptions.Columns) > 0 {
		missingCount = g.setFeatureColumns(table.Columns)
	}
	if len(g.ReadOptions.Columns) == 0 || slices.Contains(g.Preprocess, datasets.NormalizeTotal) { // A total has every column.
		missingCount += g.setIgnoredColumns(unassignedColumns, table.Rows, isText)
	}
	if missingCount > 0 {
		g.setKey("missing", "median", fmt.Sprintf("%d cells are empty; or mean, zero, or drop for their rows", missingCount))
	} else {
		g.suggestKey("missing", "median", "or mean, zero or drop; without it, an empty cell is an error")
	}
	g.setKey("scale", "standard", "each column gets mean 0 and deviation 1 on the training rows; or minmax, or none")
}

// setColumn sets key to columnName or, if columnName is "", suggests the key.
func (g *generator) setColumn(key, columnName, comment, suggestionComment string) {
	if columnName == "" {
		g.suggestKey(key, "COLUMN", suggestionComment)
	} else {
		g.setKey(key, quoteYAML(columnName), comment)
	}
}

// containsName reports whether names has name, in any letter case.
func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), name) })
}

// formatList returns names as a YAML sequence on one line.
func formatList(names []string) string {
	var items []string
	for _, name := range names {
		items = append(items, quoteYAML(name))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// setFeatureColumns sets the features that the request lists, and returns the number of empty cells in them.
func (g *generator) setFeatureColumns(columns []formats.ColumnInfo) (missingCount int) {
	g.setKey("columns", formatList(g.ReadOptions.Columns), "the measurements; all other columns are skipped")
	for _, c := range columns {
		if containsName(g.ReadOptions.Columns, c.Name) {
			missingCount += c.MissingCount
		}
	}
	return missingCount
}

// setIgnoredColumns ignores the columns that are not features, and returns the number of empty cells in the features.
// It keeps a numeric column with some text, and keeps all text and IDs if no feature would remain, so that
// reading the data reports the line and the cause.
func (g *generator) setIgnoredColumns(columns []formats.ColumnInfo, rowCount int, isText func(formats.ColumnInfo) bool) (missingCount int) {
	names := slices.Clone(g.ReadOptions.Ignore)
	var reasons []string
	hasNumbers := len(g.ReadOptions.Columns) > 0 ||
		slices.ContainsFunc(columns, func(c formats.ColumnInfo) bool { return !c.IsSkipped && !isText(c) && !c.LooksLikeID })
	for _, c := range columns {
		var reason string
		switch {
		case isText(c) && hasNumbers && !formats.IsGeneratedIndexName(c.Name):
			reason = "text"
		case c.IsSkipped:
			continue
		case c.LooksLikeID && hasNumbers || groupNamePattern.MatchString(c.Name) && c.IsInteger:
			reason = "like an id"
		case 2*c.MissingCount > rowCount:
			reason = "mostly empty"
		default:
			missingCount += c.MissingCount
			continue
		}
		names = append(names, c.Name)
		reasons = append(reasons, cmp.Or(c.Name, "unnamed")+": "+reason)
	}
	if len(names) == 0 {
		g.suggestKey("ignore", "[COLUMN]", "columns to leave out; all the others are measurements")
		return missingCount
	}
	g.setKey("ignore", formatList(names), strings.Join(reasons, "; "))
	if len(reasons) > 0 {
		g.warnings = append(g.warnings, "the study leaves out these columns: "+strings.Join(reasons, "; "))
	}
	return missingCount
}
