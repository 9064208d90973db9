package ingest

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/step"
)

// constraintTable is a parsed file of chunklets or pairs. A chunklet is a set of rows that belong to one class.
type constraintTable struct {
	path    string
	header  []string
	records [][]string
	// lineNumbers holds the line of each record in the file.
	lineNumbers []int32
}

// ReadConstraints reads the file at path and returns its step.Hints as JSON. paramName is the study parameter that names
// the file: "chunklets" or "pairs". A file of pairs has three columns (two rows and their link), or more columns of which
// three are named a, b and link. A file of chunklets may instead have two columns: a row and its chunklet.
func ReadConstraints(paramName, path string) ([]byte, error) {
	header, records, lineNumbers, err := formats.ReadRecords(path)
	if err != nil {
		return nil, config.BadInput("%s: %w", paramName, err)
	}
	if len(records) == 0 {
		return nil, config.BadInput("%s: %s has a header and no links", paramName, path)
	}
	table := constraintTable{path: path, header: header, records: records, lineNumbers: lineNumbers}
	if table.headerIsRecord() {
		table.header = []string{"1", "2", "3"}[:len(header)] // Error messages name the columns by number.
		table.records = slices.Insert(records, 0, header)
		table.lineNumbers = slices.Insert(lineNumbers, 0, lineNumbers[0]-1)
	}
	var constraints step.Hints
	switch {
	case len(header) == 2 && paramName == catalog.ChunkletsParam:
		constraints.Chunklets, err = table.parseChunklets()
	case len(header) == 3 || table.findColumn("a") >= 0 && table.findColumn("b") >= 0 && table.findColumn("link") >= 0:
		constraints, err = table.parsePairs()
	default:
		err = config.BadInput("%s has the columns %s; pairs have three, as in a,b,link, and chunklets may have two, as in row,chunklet",
			path, strings.Join(table.header, ", "))
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(constraints)
}

// headerIsRecord reports whether the file has no header, so that t.header holds its first record. With two columns, the
// last cell is then a chunklet that another record also has. With three, the last cell is a link in the notation
// of the next record, which excludes a column that is named must_link and holds true and false.
func (t constraintTable) headerIsRecord() bool {
	switch len(t.header) {
	case 2:
		return slices.ContainsFunc(t.records, func(record []string) bool { return record[1] == t.header[1] })
	case 3:
		_, isLink := parseLink(t.header[2])
		// Of the values that parseLink accepts, only "must" and "cannot" contain an m or a c.
		isMustOrCannot := func(cell string) bool { return strings.ContainsAny(strings.ToLower(cell), "mc") }
		return isLink && isMustOrCannot(t.header[2]) == isMustOrCannot(t.records[0][2])
	}
	return false
}

// parseChunklets returns the rows of each chunklet, in order of first appearance.
func (t constraintTable) parseChunklets() ([][]string, error) {
	rowColumn, chunkletColumn := 0, 1
	if strings.Contains(strings.ToLower(t.header[0]), "chunk") {
		rowColumn, chunkletColumn = 1, 0
	}
	var chunklets [][]string
	indexByName := map[string]int{}
	for i, record := range t.records {
		row, name := record[rowColumn], record[chunkletColumn]
		if row == "" || name == "" {
			return nil, config.BadInput("%s: line %d: a row or its chunklet is empty; omit the rows that are in no chunklet",
				t.path, t.lineNumbers[i])
		}
		index, seen := indexByName[name]
		if !seen {
			index = len(chunklets)
			indexByName[name] = index
			chunklets = append(chunklets, nil)
		}
		chunklets[index] = append(chunklets[index], row)
	}
	return chunklets, nil
}

func (t constraintTable) parsePairs() (constraints step.Hints, _ error) {
	linkColumn := t.findColumn("link")
	if linkColumn < 0 {
		linkColumn = 2
	}
	rowColumns := []int{t.findColumn("a"), t.findColumn("b")}
	if len(t.header) == 3 {
		rowColumns = slices.Delete([]int{0, 1, 2}, linkColumn, linkColumn+1) // The other two columns, whatever their names.
	}
	for i, record := range t.records {
		isMustLink, valid := parseLink(record[linkColumn])
		pair := [2]string{record[rowColumns[0]], record[rowColumns[1]]}
		slices.Sort(pair[:]) // A link is undirected.
		switch {
		case !valid:
			return constraints, config.BadInput("%s: line %d: column %q is %q; it must be must or cannot, or else 1 or 0",
				t.path, t.lineNumbers[i], t.header[linkColumn], record[linkColumn])
		case pair[0] == "" || pair[1] == "" || pair[0] == pair[1]:
			return constraints, config.BadInput("%s: line %d: a link needs two different rows", t.path, t.lineNumbers[i])
		case isMustLink:
			constraints.MustLinks = append(constraints.MustLinks, pair)
		default:
			constraints.CannotLinks = append(constraints.CannotLinks, pair)
		}
	}
	return constraints, nil
}

// findColumn returns the index of the column with the name, ignoring case, or -1.
func (t constraintTable) findColumn(name string) int {
	return slices.IndexFunc(t.header, func(cell string) bool { return strings.EqualFold(cell, name) })
}

// parseLink parses a link such as "must", "Cannot-Link", "1.0" or "false".
func parseLink(text string) (isMustLink, valid bool) {
	word := strings.TrimSuffix(strings.ToLower(text), "link")
	switch strings.TrimSuffix(strings.TrimRight(word, "-_ "), ".0") {
	case "must", "1", "+1", "true", "yes":
		return true, true
	case "cannot", "0", "-1", "false", "no":
		return false, true
	}
	return false, false
}
