package datasets

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// rowRange holds the rows [start, end) of a file.
type rowRange struct{ start, end int }

// Each dataset takes rows of one 100-row file, and has its own random scaling and fill values.
func TestCountRowsTrainedOnBy_MatchesRowsAcrossScalings(t *testing.T) {
	const width = 3
	counts := []float64{0, 1, 2, math.NaN()}
	for seed := range 20 {
		// The columns are times, small numbers, and counts of which some are missing.
		rng := random.Stream(seed, "file", 0)
		file := []float64{}
		for range 100 {
			file = append(file, 1.7e9+float64(rng.IntN(1e5)), 1e-6*rng.NormFloat64(), counts[rng.IntN(len(counts))])
		}
		perturbed := slices.Clone(file)
		for i := 1; i < len(perturbed); i += width { // the column of small numbers
			perturbed[i] += 1e-9
		}
		buildDataset := func(file []float64, train, validation, test rowRange) *Dataset {
			s := Scaling{
				Centre: []float64{1.7e9 + 1e5*rng.Float64(), 1e-7 * rng.Float64(), rng.Float64()},
				Scale:  []float64{1e4 + 1e4*rng.Float64(), 1e-6, 1 + rng.Float64()},
				Fill:   []float64{1.7e9 - 1, 1, 0.3 + 0.4*rng.Float64()},
				Origin: []float64{1.7e9 + float64(rng.IntN(1e5)), 0, 0},
			}
			buildSplit := func(span rowRange) Split {
				rows := matrix.Dense{Cols: width, Data: AppendRelativeToOrigin(nil, file[width*span.start:width*span.end], s)}
				s.Apply(rows)
				return Split{Rows: rows}
			}
			return &Dataset{Train: buildSplit(train), Validation: buildSplit(validation), Test: buildSplit(test), Scaling: s}
		}
		buildTrainedOn := func(file []float64, from, to int) *Dataset {
			return buildDataset(file, rowRange{from, to}, rowRange{}, rowRange{0, 100})
		}
		dataset := buildDataset(file, rowRange{0, 60}, rowRange{60, 80}, rowRange{80, 100})
		for name, c := range map[string]struct {
			others []*Dataset
			// The counts are the overlap of their training rows with rows [60, 80) and [80, 100).
			expectedValidation, expectedTest int
		}{
			"itself":                 {[]*Dataset{dataset}, 0, 0},
			"another split":          {[]*Dataset{buildTrainedOn(file, 30, 87)}, 20, 7},
			"two that overlap":       {[]*Dataset{buildTrainedOn(file, 70, 85), buildTrainedOn(file, 75, 90)}, 10, 10},
			"rows that nearly match": {[]*Dataset{buildTrainedOn(perturbed, 0, 100)}, 0, 0},
			"another width":          {[]*Dataset{{Train: Split{Rows: matrix.New(5, 2)}}}, 0, 0},
		} {
			validation, test := dataset.CountRowsTrainedOnBy(c.others...)
			assert.Equal(t, c.expectedValidation, validation, "seed %d, %s", seed, name)
			assert.Equal(t, c.expectedTest, test, "seed %d, %s", seed, name)
		}
	}
}
