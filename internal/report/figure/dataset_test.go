package figure

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/labels"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestShuffleDataset_GivesUnlabelledRowsTheirOwnClass(t *testing.T) {
	split := datasets.Split{Rows: matrix.New(2, 1), Labels: []int32{labels.None, 0}}
	shuffled := shuffleDataset(&datasets.Dataset{Train: split, Validation: split, Test: split, Classes: []string{"ant"}})
	expectedClassByRow := []string{"(no label)", "ant"}
	for i, position := range shuffled.order {
		class := shuffled.classes[shuffled.labels[i]]
		assert.Equal(t, expectedClassByRow[position.index], class.Name, "row %v", position)
	}
}
