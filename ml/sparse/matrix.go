// Package sparse provides square sparse matrices, graph algorithms on them, and a sparse direct solver.
package sparse

// Matrix is a square matrix in compressed sparse row (CSR) format. As a graph, entry (i, j) is an edge from node i to node
// j.
type Matrix struct {
	// Row i is Columns[Starts[i]:Starts[i+1]], with the same range of Values. A row has no duplicate columns.
	Starts  []int
	Columns []int32
	Values  []float64
}

// Len is the number of rows.
func (m Matrix) Len() int { return len(m.Starts) - 1 }

// Row returns the entries of row i, sharing the matrix's memory.
func (m Matrix) Row(i int) (columns []int32, values []float64) {
	from := m.Starts[i]
	to := m.Starts[i+1]
	return m.Columns[from:to], m.Values[from:to]
}

// Permute returns the matrix whose entry (i, j) is m's entry (order[i], order[j]). order must be a permutation.
func (m Matrix) Permute(order []int) Matrix { return m.SplitComponents([][]int{order})[0] }

// InvertPermutation returns the inverse index of order: inverse[order[i]] = i.
func InvertPermutation(order []int) []int {
	inverse := make([]int, len(order))
	for offset, i := range order {
		inverse[i] = offset
	}
	return inverse
}

// RowSums returns the sum of each row.
func (m Matrix) RowSums() []float64 {
	sums := make([]float64, m.Len())
	for i := range sums {
		_, values := m.Row(i)
		for _, v := range values {
			sums[i] += v
		}
	}
	return sums
}

// MultiplyVector sets dst to m·src.
func (m Matrix) MultiplyVector(dst, src []float64) {
	for i := range m.Len() {
		columns, values := m.Row(i)
		var sum float64
		for offset, j := range columns {
			sum += values[offset] * src[j]
		}
		dst[i] = sum
	}
}

// IdentityMinus returns I - m.
func (m Matrix) IdentityMinus() Matrix {
	size := len(m.Columns) + m.Len()
	out := Matrix{Starts: make([]int, m.Len()+1), Columns: make([]int32, 0, size), Values: make([]float64, 0, size)}
	for i := range m.Len() {
		columns, values := m.Row(i)
		out.Columns = append(out.Columns, int32(i))
		out.Values = append(out.Values, 1)
		for offset, j := range columns {
			if int(j) == i {
				out.Values[out.Starts[i]] -= values[offset]
			} else {
				out.Columns = append(out.Columns, j)
				out.Values = append(out.Values, -values[offset])
			}
		}
		out.Starts[i+1] = len(out.Columns)
	}
	return out
}
