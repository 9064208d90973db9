// Package labels defines how a slice of class indices marks the rows that have no label.
package labels

// None is the class index of an unlabelled row.
const None int32 = -1

// FindLabelled returns the ascending indices i for which classes[i] is not None.
func FindLabelled(classes []int32) []int {
	indices := make([]int, 0, len(classes))
	for i, class := range classes {
		if class != None {
			indices = append(indices, i)
		}
	}
	return indices
}
