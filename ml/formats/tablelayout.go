package formats

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
)

// tableHeader holds the column names of a text or Parquet table.
type tableHeader struct {
	names           []string        // distinct
	skipReasons     map[int]string  // by column index: why it is read only if an option names it
	isDuplicateName map[string]bool // the names that occur more than once in the file
}

// newTableHeader names unnamed and repeated columns as pandas does.
func newTableHeader(names []string, skipReasons map[int]string, warnings *warningList) (tableHeader, error) {
	if len(names) > MaxColumns {
		return tableHeader{}, newTooManyColumnsError(float64(len(names)))
	}
	header := tableHeader{slices.Clone(names), skipReasons, map[string]bool{}}
	isUsed := map[string]bool{}
	nextSuffix := map[string]int{}
	for _, name := range names {
		isUsed[name] = true
	}
	var renamed []string
	for j, name := range names {
		if name == "" {
			name = fmt.Sprintf("Unnamed: %d", j)
			for suffix := 1; isUsed[name]; suffix++ { // A table whose index was saved twice already has this name.
				name = fmt.Sprintf("Unnamed: %d.%d", j, suffix)
			}
			header.names[j] = name
		}
		if nextSuffix[name] == 0 {
			nextSuffix[name] = 1
			continue
		}
		for isUsed[header.names[j]] || header.names[j] == name {
			header.names[j] = fmt.Sprintf("%s.%d", name, nextSuffix[name])
			nextSuffix[name]++
		}
		isUsed[header.names[j]] = true
		header.isDuplicateName[name] = true
		renamed = append(renamed, header.names[j])
	}
	if len(renamed) > 0 {
		warnings.add("columns that repeat a name are called %s", formatNames(renamed))
	}
	return header, nil
}

func newTooManyColumnsError(count float64) error {
	return fmt.Errorf("a row has %s columns, and the limit is %s; if each column is one sample, transpose the data",
		formatCount(count), formatCount(MaxColumns))
}

// The roles of the columns that are read as text.
const (
	labelRole = iota
	idRole
	groupRole
	roleCount
)

// getRoleKey returns the name of the option that selects the column for role.
func getRoleKey(role int) string { return [roleCount]string{"label", "id", "group"}[role] }

// getTextColumn returns the block's slice for a role.
func (b *Block) getTextColumn(role int) *[]string {
	return [roleCount]*[]string{&b.Labels, &b.IDs, &b.Groups}[role]
}

// columnLayout holds the indices of the columns that are read.
type columnLayout struct {
	names          []string // of all columns
	numericColumns []int    // in the order of Block.Values, followed by extraCount extra columns
	extraCount     int
	textColumns    [roleCount]int // by role; -1 if absent
}

// resolveLayout assigns each column a role from options. Unless options.Columns is set, every column that has no role
// and no skip reason is numeric.
func (h tableHeader) resolveLayout(options Options, warnings *warningList) (columnLayout, error) {
	layout := columnLayout{names: h.names}
	index := newNameIndex(h.names)
	find := func(key, name string) (int, error) {
		if options.IsSecondaryInput {
			return index.find(name)
		}
		return index.findRequired(key, name, options)
	}
	keyByColumn := map[int]string{} // the option that names each column
	for role, name := range [roleCount]string{options.Label, options.ID, options.Group} {
		layout.textColumns[role] = -1
		if name == "" {
			continue
		}
		j, err := find(getRoleKey(role), name)
		if err != nil {
			return layout, err
		}
		if j >= 0 && h.isDuplicateName[h.names[j]] {
			return layout, fmt.Errorf("%s names more than one column; give them different names in the file",
				options.FormatSetting(getRoleKey(role), name))
		}
		layout.textColumns[role] = j
		keyByColumn[j] = getRoleKey(role)
	}
	for _, name := range options.Ignore {
		j, err := find("ignore", name)
		if err != nil {
			return layout, err
		}
		keyByColumn[j] = "ignore"
	}
	selectedCount := len(options.Columns)
	if options.ExtraTerm != nil && options.IsSecondaryInput {
		options.Columns = slices.Concat(options.Columns, options.ExtraColumns)
	}
	if err := layout.selectNumericColumns(index, keyByColumn, options); err != nil {
		return layout, err
	}
	var skipped []string
	for j, name := range h.names {
		switch {
		case keyByColumn[j] != "":
		case selectedCount > 0 && !options.infersExtraColumns():
			skipped = append(skipped, name)
		case h.skipReasons[j] != "":
			warnings.addRecurring("left out: "+h.skipReasons[j], func() string { return "column " + quoteTruncated(name) })
		default:
			layout.numericColumns = append(layout.numericColumns, j)
		}
	}
	if selectedCount > 0 {
		layout.extraCount = len(layout.numericColumns) - selectedCount
	}
	if layout.extraCount > 0 && options.infersExtraColumns() {
		warnings.add("each row's total includes %s besides the selected ones: %s%s", english.Plural(layout.extraCount, "column", ""),
			formatNames(layout.buildSchema().ExtraColumns), options.formatAdvice("; %s leaves one out", "ignore", "NAME"))
	}
	if len(skipped) > 0 {
		warnings.add("skipped %s that the data does not use: %s", english.Plural(len(skipped), "column", ""), formatNames(skipped))
	}
	if len(layout.numericColumns) == 0 {
		return layout, errors.New("no column is left for numbers, among " + formatNames(h.names))
	}
	return layout, nil
}

// selectNumericColumns appends the columns in options.Columns to l.numericColumns, and records them in keyByColumn.
func (l *columnLayout) selectNumericColumns(index nameIndex, keyByColumn map[int]string, options Options) error {
	var absent []string
	for _, name := range options.Columns {
		j, err := index.find(name)
		switch {
		case err != nil:
			return err
		case j < 0:
			absent = append(absent, name)
		case keyByColumn[j] == "columns":
			return fmt.Errorf("%s is given twice; remove one", options.FormatSetting("columns", name))
		case keyByColumn[j] != "":
			return fmt.Errorf("column %s is in both %s and %s; remove one",
				quoteTruncated(name), options.FormatSetting("columns", name), options.FormatSetting(keyByColumn[j], name))
		default:
			l.numericColumns = append(l.numericColumns, j)
			keyByColumn[j] = "columns"
		}
	}
	if len(absent) > 0 {
		return fmt.Errorf("the file lacks %s: %s. For %s, %s",
			english.Plural(len(absent), "needed column", ""), formatNames(absent),
			quoteTruncated(absent[0]), index.formatSuggestion(absent[0]))
	}
	return nil
}

func (l columnLayout) buildSchema() Schema {
	s := Schema{Kind: Table, Width: len(l.numericColumns) - l.extraCount}
	for _, j := range l.numericColumns[:s.Width] {
		s.Columns = append(s.Columns, l.names[j])
	}
	for _, j := range l.numericColumns[s.Width:] {
		s.ExtraColumns = append(s.ExtraColumns, l.names[j])
	}
	for role, name := range [roleCount]*string{&s.Label, &s.ID, &s.Group} {
		if j := l.textColumns[role]; j >= 0 {
			*name = l.names[j]
		}
	}
	return s
}

// resizeTextColumns resizes the block's slice for each role in the layout to block.Len().
func (l columnLayout) resizeTextColumns(block *Block) {
	for role, j := range l.textColumns {
		if j >= 0 {
			*block.getTextColumn(role) = resizeSlice(*block.getTextColumn(role), block.Len())
		}
	}
}

// setTextCell stores a cell of column j in row i of block, under each role that the column has.
func (l columnLayout) setTextCell(
	block *Block, i, j int, cell string, position cellPosition, options Options, warnings *warningList,
) error {
	for role, column := range l.textColumns {
		if column != j {
			continue
		}
		text, err := normalizeTextCell(cell, role, position, options, warnings)
		if err != nil {
			return err
		}
		(*block.getTextColumn(role))[i] = text
	}
	return nil
}

// formatIndexReason returns the skip reason for the column name, which holds the row names of pandas or R.
func formatIndexReason(name string, options Options) string {
	return "the row names that pandas or R wrote, which " + options.FormatSetting("id", name) + " would keep"
}
