package figure

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/ml/matrix"
)

// A sample of a wide table is limited to about maxSampleValues values, but to no fewer than minSampleRows rows.
const maxSampleValues, minSampleRows = 2_000_000, 100

// moments are a column's mean and standard deviation.
type moments struct{ mean, deviation float64 }

// sampleRows is getFirstRows, with fewer rows if they are wide.
func (d *shuffledDataset) sampleRows(rowCount int) matrix.Dense {
	return d.getFirstRows(min(rowCount, max(minSampleRows, maxSampleValues/d.Train.Rows.Width())))
}

// standardiseRows converts rows, in place, to standard deviations from the means of a sample. A constant column becomes 0.
func (d *shuffledDataset) standardiseRows(rows matrix.Dense) {
	if d.moments == nil {
		sample := d.sampleRows(sampleSize)
		for j := range sample.Cols {
			mean, deviation := stat.PopMeanStdDev(toFloat64s(copyColumn(sample, j)), nil)
			d.moments = append(d.moments, moments{mean, cmp.Or(deviation, math.Inf(1))})
		}
	}
	for i, v := range rows.Data {
		column := d.moments[i%rows.Cols]
		rows.Data[i] = float32((float64(v) - column.mean) / column.deviation)
	}
}
