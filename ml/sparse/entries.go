package sparse

import "slices"

// Entry is one value of a matrix.
type Entry struct {
	Row, Column int32
	Value       float64
}

// Sum merges entries by adding them.
func Sum(a, b float64) float64 { return a + b }

// New returns the matrix [n, n] with the given entries. Each row keeps its entries in input order. Entries with the same row
// and column are combined by merge, at the position of the first.
func New(n int, entries []Entry, merge func(a, b float64) float64) Matrix {
	return assemble(n, entries, nil).mergeDuplicates(merge)
}

// Symmetric is like New, but adds each entry at both (row, column) and (column, row).
func Symmetric(n int, entries []Entry, merge func(a, b float64) float64) Matrix {
	return assemble(n, entries, entries).mergeDuplicates(merge)
}

// Transposed returns the transpose.
func (m Matrix) Transposed() Matrix { return assemble(m.Len(), nil, m.Entries()) }

// Entries lists the entries, row by row.
func (m Matrix) Entries() []Entry {
	entries := make([]Entry, len(m.Columns))
	for i := range m.Len() {
		for offset := m.Starts[i]; offset < m.Starts[i+1]; offset++ {
			entries[offset] = Entry{int32(i), m.Columns[offset], m.Values[offset]}
		}
	}
	return entries
}

// assemble builds a matrix by counting sort from entries, followed by the transposes of transposedEntries. It keeps
// duplicates.
func assemble(n int, entries, transposedEntries []Entry) Matrix {
	size := len(entries) + len(transposedEntries)
	m := Matrix{Starts: make([]int, n+1), Columns: make([]int32, size), Values: make([]float64, size)}
	for _, e := range entries {
		m.Starts[e.Row+1]++
	}
	for _, e := range transposedEntries {
		m.Starts[e.Column+1]++
	}
	for i := range n {
		m.Starts[i+1] += m.Starts[i]
	}
	next := slices.Clone(m.Starts)
	put := func(i, j int32, value float64) {
		m.Columns[next[i]], m.Values[next[i]] = j, value
		next[i]++
	}
	for _, e := range entries {
		put(e.Row, e.Column, e.Value)
	}
	for _, e := range transposedEntries {
		put(e.Column, e.Row, e.Value)
	}
	return m
}

// mergeDuplicates combines entries with the same row and column. The result reuses m's memory.
func (m Matrix) mergeDuplicates(merge func(a, b float64) float64) Matrix {
	// lastOffset[j] is the output offset of the latest entry in column j.
	lastOffset := slices.Repeat([]int{-1}, m.Len())
	from, size := 0, 0
	for i := range m.Len() {
		for ; from < m.Starts[i+1]; from++ {
			j, value := m.Columns[from], m.Values[from]
			if offset := lastOffset[j]; offset >= m.Starts[i] {
				m.Values[offset] = merge(m.Values[offset], value)
				continue
			}
			lastOffset[j] = size
			m.Columns[size], m.Values[size] = j, value
			size++
		}
		m.Starts[i+1] = size
	}
	return Matrix{m.Starts, m.Columns[:size], m.Values[:size]}
}
