package param

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Values holds parameters by name. A value is an int, a float64, a string or an []int. A command's can also be a bool or an []any.
type Values map[string]any

// String returns the text that fmt gives a map, without using reflection. That text identifies a trial, and
// breaks ties between trials.
func (v Values) String() string {
	names := slices.AppendSeq(make([]string, 0, 32), maps.Keys(v))
	slices.Sort(names)
	text := append(make([]byte, 0, 512), "map["...)
	for i, name := range names {
		if i > 0 {
			text = append(text, ' ')
		}
		text = append(text, name...)
		text = fmt.Append(append(text, ':'), v[name])
	}
	return string(append(text, ']'))
}

// GetOrDefault returns a parameter's value, or its default.
func (v Values) GetOrDefault(p Spec) any {
	if value, ok := v[p.Name]; ok {
		return value
	}
	return p.Default
}

// ToFloat converts an int or a float64, and returns false for any other type.
func ToFloat(value any) (float64, bool) {
	if n, ok := value.(int); ok {
		return float64(n), true
	}
	v, ok := value.(float64)
	return v, ok
}

// AreEqual reports whether two parameter values are equal, even if JSON has changed the type of one.
func AreEqual(a, b any) bool {
	x, aIsNumber := ToFloat(a)
	y, bIsNumber := ToFloat(b)
	if aIsNumber && bIsNumber {
		return x == y
	}
	return reflect.DeepEqual(a, b) || fmt.Sprint(a) == fmt.Sprint(b)
}
