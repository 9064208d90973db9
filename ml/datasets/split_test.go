package datasets

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/labels"
)

var alternatingLabels = []string{"a", "b"}

func TestLoad_KeepsUnlabelledRows(t *testing.T) {
	missingLabels := []string{"", "NA"}
	for _, unlabelledCount := range []int{1, 2, 40} {
		text := formatTable("x,y", 100, func(i int) string {
			if i < unlabelledCount {
				return fmt.Sprintf("%d.5,%s", i, missingLabels[i%2])
			}
			return fmt.Sprintf("%d.5,%s", i, alternatingLabels[i%2])
		})
		file := writeTempFile(t, "a.csv", text)
		options := Options{Read: formats.Options{Label: "y"}, Validation: 0.25}
		d, warnings := mustLoad(t, file, options)
		assert.Equal(t, []string{"a", "b"}, d.Classes)
		assert.Zero(t, d.OmittedCount)
		assert.Contains(t, warnings, fmt.Sprint(unlabelledCount, " of 100 rows have no label"))
		for _, s := range d.Splits() {
			for i, label := range s.Labels {
				assert.Equal(t, int(s.SourceIndices[i]) < unlabelledCount, label == labels.None, "row %d", s.SourceIndices[i])
			}
		}
		assert.Contains(t, d.Train.Labels, labels.None)
		options.MissingStrategy = "drop"
		d, _ = mustLoad(t, file, options)
		assert.Equal(t, unlabelledCount, d.OmittedCount)
	}
}

func TestLoad_UsesValidationFile(t *testing.T) {
	train := writeTempFile(t, "train.csv", formatTable("x,y", 20, func(i int) string {
		return fmt.Sprintf("%d.5,%s", i, alternatingLabels[i%2])
	}))
	validation := writeTempFile(t, "valid.csv", "y,x\nb,100.5\na,300\nb,200\n")
	options := Options{Read: formats.Options{Label: "y"}, ValidationFile: validation, Validation: 0.5, Scale: "none"}
	d, _ := mustLoad(t, train, options)
	assert.Equal(t, []float64{100.5, 300, 200}, getColumn(d.Validation.Rows, 0))
	assert.Equal(t, []int32{1, 0, 1}, d.Validation.Labels)
	assert.Equal(t, 16, d.Train.Rows.Len(), "Options.Validation must take no rows")
	assert.Equal(t, 4, d.Test.Rows.Len(), "the default 20% of 20 rows")
	assert.Zero(t, d.OmittedCount)
	findRow := d.NewTrainingRowFinder()
	for expected, source := range d.Train.SourceIndices {
		assert.Equal(t, expected, testutil.Must(findRow(fmt.Sprint(source))))
	}
}

// A "Total" row without a label is dropped as incomplete. With a label it would be kept, and so is an error.
func TestLoad_AcceptsSummaryRowOnlyIfDropped(t *testing.T) {
	options := newCellOptions()
	options.MissingStrategy = "drop"
	d, _ := mustLoad(t, writeTempFile(t, "a.csv", formatCellTable()+"Total,,1,2,\n"), options)
	assert.Equal(t, 1, d.OmittedCount)
	_, _, err := Load(t.Context(), writeTempFile(t, "a.csv", formatCellTable()+"Total,,1,2,a\n"), options)
	assert.ErrorAs(t, err, new(formats.SummaryError))
}
