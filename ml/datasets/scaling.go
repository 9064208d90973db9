package datasets

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// Scaling maps a value in a file to a model's input: (value − Centre) / Scale. Each slice has one entry for each
// column, or is empty. The zero value is the identity.
type Scaling struct {
	// Preprocessing comes first. If it has steps, "the file's units" in this type are those of its results, and Origin
	// is empty. Apply and Undo do not include it.
	Preprocessing Preprocessing
	Centre, Scale []float64
	// Fill replaces a missing value, in the file's units.
	Fill []float64
	// Origin is an offset that is subtracted from a value before it is rounded to float32, so that a column of large
	// numbers such as timestamps keeps small differences. Apply compensates for Origin, so it affects only rounding.
	Origin []float64
}

const (
	// preprocessingTensor holds the JSON of a Preprocessing that has steps.
	preprocessingTensor = "input.preprocess"
	// originTensor holds Scaling.Origin. Beside preprocessingTensor it is one byte instead, because a release that would skip the
	// preprocessing rejects that type, also in a stored model or dataset, which has no format number.
	originTensor = "input.origin"
)

func (s *Scaling) getArraysByName() map[string]*[]float64 {
	return map[string]*[]float64{"input.centre": &s.Centre, "input.scale": &s.Scale, "input.fill": &s.Fill, originTensor: &s.Origin}
}

// Put adds the non-empty parts of the scaling to w.
func (s Scaling) Put(w *tensorfile.Writer) {
	if !s.Preprocessing.IsIdentity() {
		text, _ := json.Marshal(s.Preprocessing) // It cannot fail for strings and a finite number.
		tensorfile.Put(w, preprocessingTensor, text, len(text))
		tensorfile.Put(w, originTensor, []uint8{0}, 1)
	}
	for name, values := range s.getArraysByName() {
		if len(*values) > 0 {
			tensorfile.Put(w, name, *values, len(*values))
		}
	}
}

// ReadScaling returns the scaling that Put stored in r, or the zero value if there is none.
func ReadScaling(r *tensorfile.Reader) (s Scaling) {
	arraysByName := s.getArraysByName()
	if r.Has(preprocessingTensor) {
		delete(arraysByName, originTensor)
		text, _ := tensorfile.Get[uint8](r, preprocessingTensor)
		if json.Unmarshal(text, &s.Preprocessing) != nil {
			s.Preprocessing.Steps = []string{"unreadable"} // Validate rejects it.
		}
	}
	for name, values := range arraysByName {
		if r.Has(name) {
			*values, _ = tensorfile.Get[float64](r, name)
		}
	}
	return s
}

// Validate returns an error unless the scaling applies to rows with width columns.
func (s Scaling) Validate(width int) error {
	for _, values := range s.getArraysByName() {
		if n := len(*values); n != 0 && n != width || len(s.Centre) != len(s.Scale) {
			return fmt.Errorf("its scaling is not for rows of width %d", width)
		}
	}
	return s.Preprocessing.validate()
}

// getOrDefault returns list[column], or defaultValue if list is empty.
func getOrDefault(list []float64, column int, defaultValue float64) float64 {
	if len(list) == 0 {
		return defaultValue
	}
	return list[column]
}

// AppendRelativeToOrigin subtracts s.Origin from the row-major values, and appends them to dst as float32.
// Scaling.Apply completes the scaling.
func AppendRelativeToOrigin[T float32 | float64](dst []float32, values []T, s Scaling) []float32 {
	first := len(dst)
	dst = slices.Grow(dst, len(values))[:first+len(values)]
	out := dst[first:]
	if float32s, ok := any(values).([]float32); ok {
		copy(out, float32s)
	} else {
		for i, v := range values {
			out[i] = float32(v)
		}
	}
	for column, origin := range s.Origin {
		if origin == 0 {
			continue
		}
		for i := column; i < len(values); i += len(s.Origin) {
			out[i] = float32(float64(values[i]) - origin)
		}
	}
	return dst
}

// Apply scales a result of AppendRelativeToOrigin in place, and returns the number of missing values that it replaced by Fill.
func (s Scaling) Apply(rows matrix.Dense) (missingCount int) {
	shift := make([]float64, rows.Cols)
	divisor := make([]float64, rows.Cols)
	fill := make([]float32, rows.Cols)
	for j := range shift {
		origin := getOrDefault(s.Origin, j, 0)
		shift[j] = getOrDefault(s.Centre, j, 0) - origin
		divisor[j] = getOrDefault(s.Scale, j, 1)
		fill[j] = float32(getOrDefault(s.Fill, j, math.NaN()) - origin)
	}
	for row := range slices.Chunk(rows.Data, rows.Cols) {
		for j, v := range row {
			if v != v { // NaN
				v = fill[j]
				missingCount++
			}
			row[j] = float32((float64(v) - shift[j]) / divisor[j])
		}
	}
	return missingCount
}

// Undo converts scaled rows back to the file's units, and appends them to dst.
func (s Scaling) Undo(dst []float64, rows matrix.Dense) []float64 {
	for row := range slices.Chunk(rows.Data, rows.Cols) {
		for j, v := range row {
			dst = append(dst, float64(v)*getOrDefault(s.Scale, j, 1)+getOrDefault(s.Centre, j, 0))
		}
	}
	return dst
}

// NeedsFloat64 reports whether some column, in the file's units, would lose its differences as float32.
func (s Scaling) NeedsFloat64() bool {
	for j, centre := range s.Centre {
		if math.Abs(centre) > 1000*s.Scale[j] {
			return true
		}
	}
	return false
}

// ComputeConversion returns gain and shift such that x·gain[j] + shift[j] converts column j from the scaling s to the
// scaling target.
func (s Scaling) ComputeConversion(target Scaling, width int) (gain, shift []float32) {
	for j := range width {
		scale := getOrDefault(target.Scale, j, 1)
		gain = append(gain, float32(getOrDefault(s.Scale, j, 1)/scale))
		shift = append(shift, float32((getOrDefault(s.Centre, j, 0)-getOrDefault(target.Centre, j, 0))/scale))
	}
	return gain, shift
}
