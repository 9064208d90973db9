package bundle

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

// rowMatcher matches rows against a user's reference to one row, and counts the matches.
type rowMatcher struct {
	name string
	// kind is "id", "row", or the name of a split. For the last two, number is the row's index in the file or in the split.
	kind       string
	number     int
	matchCount int
}

func newRowMatcher(name string, hasIDs bool) (*rowMatcher, error) {
	kind, number, _ := strings.Cut(name, ":")
	n, err := strconv.Atoi(number)
	if err == nil && slices.Contains([]string{"row", "train", "validation", "test"}, kind) {
		return &rowMatcher{name: name, kind: kind, number: n}, nil
	}
	if hasIDs {
		return &rowMatcher{name: name, kind: "id"}, nil
	}
	n, err = strconv.Atoi(name)
	if err != nil {
		return nil, fmt.Errorf("the rows have no ids, so %q must be a row's number, from 0", name)
	}
	return &rowMatcher{name: name, kind: "row", number: n}, nil
}

// matchRow reports whether a row matches, given the row's ID, index in the file, split, and index in that split.
// split is "" for a row of a user's file.
func (m *rowMatcher) matchRow(id string, fileIndex int, split string, splitIndex int) bool {
	var match bool
	switch m.kind {
	case "id":
		// A CSV file that isosweep wrote has an apostrophe before an id that looks like a formula.
		match = id == m.name || id == "'"+m.name
	case "row":
		match = fileIndex == m.number
	case split:
		match = splitIndex == m.number
	}
	if match {
		m.matchCount++
	}
	return match
}

func (m *rowMatcher) requireOneMatch(source string) error {
	switch {
	case m.matchCount > 1:
		return fmt.Errorf("%d rows of %s have the id %q; name one as row:N, from 0", m.matchCount, source, m.name)
	case m.matchCount == 0 && m.kind == "id":
		return fmt.Errorf("no row of %s has the id %q; to name a row by its number, write row:N, from 0", source, m.name)
	case m.matchCount == 0:
		return fmt.Errorf("%s has no row %s; rows count from 0", source, m.name)
	}
	return nil
}

// Code returns the exported embedding of a row of the model's dataset. name is the row's ID, or its zero-based index in the
// file if rows have no IDs. It may also be row:N for that index, or train:N, validation:N or test:N for an index in a split.
func (b *Bundle) Code(name string) ([]float32, error) {
	m, err := newRowMatcher(name, b.Input.ID != "")
	if err != nil {
		return nil, err
	}
	split, index, err := b.findRow(m)
	if err != nil {
		return nil, err
	}
	file, err := b.readOptionalFile(split + ".npy")
	if err != nil {
		return nil, err
	}
	embeddings := matrix.Dense{Cols: b.Model.Latent}
	if err := npyio.Read(bytes.NewReader(file), &embeddings.Data); err != nil || index >= embeddings.Len() || index < 0 {
		return nil, errors.Join(fmt.Errorf("%s.npy does not hold the embeddings that %s lists; export it again", split, RowsFile), err)
	}
	return embeddings.Row(index), nil
}

// findRow returns the split and index of the row that m matches in RowsFile. That file's first columns are split, index,
// row and, if rows have IDs, id.
func (b *Bundle) findRow(m *rowMatcher) (split string, index int, err error) {
	file, err := b.readOptionalFile(RowsFile)
	if err != nil {
		return "", 0, err
	}
	records := csv.NewReader(bytes.NewReader(file))
	records.ReuseRecord = true
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return split, index, m.requireOneMatch("the model's data")
		}
		if err != nil || len(record) < 3 {
			return "", 0, errors.Join(fmt.Errorf("%s is malformed; export it again", RowsFile), err)
		}
		splitIndex, err := strconv.Atoi(record[1])
		fileIndex, _ := strconv.Atoi(record[2])
		rowSplit, id := record[0], record[min(3, len(record)-1)]
		if b.Input.HasSeparateFile(rowSplit) {
			fileIndex = -1 // The index refers to the split's own file, so row:N must not match it.
		}
		if err == nil && m.matchRow(id, fileIndex, rowSplit, splitIndex) { // err is set for the header.
			split, index = rowSplit, splitIndex
		}
	}
}

// EmbedNamedRows returns the embeddings of selected rows of an input from OpenRows. Each name is an ID, an index or row:N.
func (b *Bundle) EmbedNamedRows(ctx context.Context, d *device.Device, in *Input, names ...string) (matrix.Dense, error) {
	if err := b.requireDecoder(); err != nil {
		return matrix.Dense{}, err
	}
	matchers := make([]*rowMatcher, len(names))
	rows := matrix.New(len(names), b.Width)
	rowCount := 0
	for n, name := range names {
		var err error
		matchers[n], err = newRowMatcher(name, in.Schema().ID != "")
		if err != nil {
			return matrix.Dense{}, err
		}
	}
	err := in.forEachBatch(ctx, anyBatchSize, func(rowBatch batch) error {
		for i := range rowBatch.lines {
			id := ""
			if len(rowBatch.ids) > 0 {
				id = rowBatch.ids[i]
			}
			for n, m := range matchers {
				if !m.matchRow(id, rowCount+i, "", 0) {
					continue
				}
				if slices.Contains(rowBatch.incompleteRows, i) {
					return fmt.Errorf("%s: the row has a missing value", in.formatPosition(rowBatch.lines[i]))
				}
				rowBatch.rows.CopyRow(rows.Row(n), i)
			}
		}
		rowCount += len(rowBatch.lines)
		return nil
	})
	if err != nil {
		return matrix.Dense{}, err
	}
	for _, m := range matchers {
		if err := m.requireOneMatch(in.path); err != nil {
			return matrix.Dense{}, err
		}
	}
	return b.Model.Encode(ctx, d, nil, rows)
}
