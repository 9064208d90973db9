package datasets

import (
	"fmt"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/isosweep/isosweep/ml/labels"
	"github.com/isosweep/isosweep/ml/matrix"
)

// CountDuplicateTestRows returns the number of test rows that equal a training row. Such rows inflate the test scores.
func (d *Dataset) CountDuplicateTestRows() (duplicateCount int) {
	seed := maphash.MakeSeed()
	testCountByHash := make(map[uint64]int, d.Test.Rows.Len())
	row := make([]float32, d.Test.Rows.Width())
	rowBytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(row))), 4*len(row))
	hashRow := func(rows matrix.Rows, i int) uint64 {
		if pixels, ok := rows.(matrix.Pixels); ok {
			return maphash.Bytes(seed, pixels.Row(i))
		}
		rows.CopyRow(row, i)
		return maphash.Bytes(seed, rowBytes)
	}
	for i := range d.Test.Rows.Len() {
		testCountByHash[hashRow(d.Test.Rows, i)]++
	}
	for i := range d.Train.Rows.Len() {
		if h := hashRow(d.Train.Rows, i); testCountByHash[h] > 0 {
			duplicateCount += testCountByHash[h]
			delete(testCountByHash, h)
		}
	}
	return duplicateCount
}

// warnOfSplitMismatches returns warnings about groups that have both training and test rows, and about held-out classes
// that have no training row.
func (d *Dataset) warnOfSplitMismatches() (warnings []string) {
	isTrainingGroup := map[string]bool{}
	for _, group := range d.Train.Groups {
		isTrainingGroup[group] = true
	}
	sharedGroups := slices.DeleteFunc(slices.Clone(d.Test.Groups), func(group string) bool { return !isTrainingGroup[group] })
	if len(sharedGroups) > 0 {
		distinctGroups := slices.Compact(slices.Sorted(slices.Values(sharedGroups)))
		warnings = append(warnings, fmt.Sprintf("%d groups, such as %q, have both training and test rows",
			len(distinctGroups), sharedGroups[0]))
	}
	isTrainingClass := map[int32]bool{labels.None: true}
	for _, label := range d.Train.Labels {
		isTrainingClass[label] = true
	}
	unknownLabels := slices.DeleteFunc(slices.Concat(d.Validation.Labels, d.Test.Labels), func(label int32) bool {
		return isTrainingClass[label]
	})
	if len(unknownLabels) > 0 {
		warnings = append(warnings, fmt.Sprintf("%d held-out rows are of classes that no training row has, such as %q, "+
			"and count as misclassified", len(unknownLabels), d.Classes[unknownLabels[0]]))
	}
	return warnings
}
