package sparse

// SearchBreadthFirst marks and returns the nodes reachable from start, including start, in breadth-first order. It skips nodes
// that are already marked.
func (m Matrix) SearchBreadthFirst(start int, marked []bool) []int {
	if marked[start] {
		return nil
	}
	marked[start] = true
	nodes := []int{start}
	for offset := 0; offset < len(nodes); offset++ {
		columns, _ := m.Row(nodes[offset])
		for _, j := range columns {
			if !marked[j] {
				marked[j] = true
				nodes = append(nodes, int(j))
			}
		}
	}
	return nodes
}

// Pieces returns the connected components of a symmetric matrix. A component lists its nodes in breadth-first order from
// the smallest node.
func (m Matrix) Pieces() [][]int {
	var components [][]int
	marked := make([]bool, m.Len())
	for first := range marked {
		if component := m.SearchBreadthFirst(first, marked); component != nil {
			components = append(components, component)
		}
	}
	return components
}

// FindLargest returns the index of the first component with the most nodes.
func FindLargest(components [][]int) int {
	largest := 0
	for i, component := range components {
		if len(component) > len(components[largest]) {
			largest = i
		}
	}
	return largest
}

// SplitComponents returns the submatrix of each component, with nodes numbered in the component's order. No edge may leave a
// component.
func (m Matrix) SplitComponents(components [][]int) []Matrix {
	submatrices := make([]Matrix, len(components))
	localIndex := make([]int32, m.Len())
	for p, component := range components {
		var size int
		for offset, i := range component {
			localIndex[i] = int32(offset)
			size += m.Starts[i+1] - m.Starts[i]
		}
		submatrix := Matrix{Starts: make([]int, len(component)+1), Columns: make([]int32, 0, size), Values: make([]float64, 0, size)}
		for offset, i := range component {
			columns, values := m.Row(i)
			for _, j := range columns {
				submatrix.Columns = append(submatrix.Columns, localIndex[j])
			}
			submatrix.Values = append(submatrix.Values, values...)
			submatrix.Starts[offset+1] = len(submatrix.Columns)
		}
		submatrices[p] = submatrix
	}
	return submatrices
}

// Eccentricity returns the largest number of edges on a shortest path from start to a reachable node.
func (m Matrix) Eccentricity(start int) int {
	depths := make([]int, m.Len())
	deepest := 0
	for _, i := range m.SearchBreadthFirst(start, make([]bool, m.Len())) {
		columns, _ := m.Row(i)
		for _, j := range columns {
			if depths[j] == 0 && int(j) != start {
				depths[j] = depths[i] + 1
			}
		}
		deepest = depths[i]
	}
	return deepest
}
