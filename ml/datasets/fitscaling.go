package datasets

import (
	"fmt"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
)

const (
	// originSampleRowCount is the number of leading rows from which Scaling.Origin is computed.
	originSampleRowCount = 64
	// A column has a nonzero Scaling.Origin if its values are over minOriginRatio times as large as their range.
	minOriginRatio = 30
)

// findOrigins returns Scaling.Origin for row-major values with width columns: the minimum of each column whose values
// are large and close together, and 0 for the others. It returns nil if there is no such column.
func findOrigins(values []float64, width int) (origins []float64) {
	values = values[:min(len(values), originSampleRowCount*width)]
	for j := range width {
		low, high := math.Inf(1), math.Inf(-1)
		for i := j; i < len(values); i += width {
			if v := values[i]; !math.IsNaN(v) {
				low, high = min(low, v), max(high, v)
			}
		}
		if low <= high && math.Abs(low) > minOriginRatio*(high-low) {
			if origins == nil {
				origins = make([]float64, width)
			}
			origins[j] = float64(float32(low))
		}
	}
	return origins
}

// columnStats describes the non-missing values of one column. deviation is the population standard deviation.
type columnStats struct {
	count           int
	low, high       float32
	mean, deviation float64
}

// computeColumnStats returns the statistics of each column. It skips NaN, for which v == v is false.
func computeColumnStats(rows matrix.Dense) []columnStats {
	columns := slices.Repeat([]columnStats{{low: math.MaxFloat32, high: -math.MaxFloat32}}, rows.Cols)
	for row := range slices.Chunk(rows.Data, rows.Cols) {
		for j, v := range row {
			if v == v {
				c := &columns[j]
				c.count++
				c.mean += float64(v)
				if v < c.low {
					c.low = v
				}
				if v > c.high {
					c.high = v
				}
			}
		}
	}
	for j := range columns {
		columns[j].mean /= float64(columns[j].count)
	}
	for row := range slices.Chunk(rows.Data, rows.Cols) {
		for j, v := range row {
			if v == v {
				d := float64(v) - columns[j].mean
				// The conversion prevents a fused multiply-add, so that all processors give the same result.
				columns[j].deviation += float64(d * d)
			}
		}
	}
	for j := range columns {
		columns[j].deviation = math.Sqrt(columns[j].deviation / float64(columns[j].count))
	}
	return columns
}

// computeMedian returns the median of the non-missing values in column, which must have at least one.
func computeMedian(rows matrix.Dense, column int) float64 {
	values := make([]float32, 0, rows.Len())
	for i := column; i < len(rows.Data); i += rows.Cols {
		if v := rows.Data[i]; v == v {
			values = append(values, v)
		}
	}
	return sortAndFindMedian(values)
}

func sortAndFindMedian[T float32 | float64](values []T) float64 {
	slices.Sort(values)
	return (float64(values[(len(values)-1)/2]) + float64(values[len(values)/2])) / 2
}

// fitScaling sets Centre, Scale and Fill in d.Scaling from the training rows, from which Origin was already subtracted.
// scale is Options.Scale, and missingStrategy is Options.MissingStrategy.
func (d *Dataset) fitScaling(scale, missingStrategy string) error {
	scaling := &d.Scaling
	rows := d.Train.Rows.(matrix.Dense)
	for j, stats := range computeColumnStats(rows) {
		if stats.count == 0 {
			return fmt.Errorf("%s has no value in any training row; leave it out with ignore", formatColumnName(d.Columns, j))
		}
		origin := getOrDefault(scaling.Origin, j, 0)
		switch missingStrategy {
		case "mean":
			scaling.Fill = append(scaling.Fill, origin+stats.mean)
		case "median":
			scaling.Fill = append(scaling.Fill, origin+computeMedian(rows, j))
		case "zero":
			scaling.Fill = append(scaling.Fill, 0)
		}
		centre, divisor := stats.mean, stats.deviation
		if scale == "minmax" {
			centre, divisor = float64(stats.low), float64(stats.high)-float64(stats.low)
		}
		if stats.low == stats.high {
			centre, divisor = float64(stats.low), 1
		}
		if scale != "none" {
			scaling.Centre = append(scaling.Centre, origin+centre)
			scaling.Scale = append(scaling.Scale, divisor)
		}
	}
	return nil
}

func formatColumnName(names []string, j int) string {
	if len(names) == 0 {
		return fmt.Sprint("column ", j+1)
	}
	return fmt.Sprintf("column %q", names[j])
}
