package datasets

import (
	"fmt"
	"strconv"
)

// NewTrainingRowFinder returns a function that maps a row's name to its index in d.Train, or to -1 if the row is held
// out or omitted. A name is an id, or if the rows have none, a zero-based row number in the training file.
func (d *Dataset) NewTrainingRowFinder() func(name string) (int, error) {
	const ambiguous = -2
	indices := map[string]int{}
	for _, s := range d.Splits() {
		if d.HasSeparateFile(s.Name) && d.ID == "" {
			continue // Its row numbers refer to another file.
		}
		for i, row := range s.SourceIndices {
			name := strconv.Itoa(int(row))
			index := -1
			if d.ID != "" {
				name = s.IDs[i]
			}
			_, isDuplicate := indices[name]
			switch {
			case isDuplicate && d.HasSeparateFile(s.Name):
				continue
			case isDuplicate:
				index = ambiguous
			case s.Split == &d.Train:
				index = i
			}
			indices[name] = index
		}
	}
	return func(name string) (int, error) {
		index, known := indices[name]
		rowNumber, err := strconv.Atoi(name)
		switch {
		case index == ambiguous:
			return 0, fmt.Errorf("several rows have the id %q", name)
		case known:
			return index, nil
		case d.ID != "" && d.OmittedCount == 0:
			return 0, fmt.Errorf("no row has the id %q", name)
		case d.ID == "" && (err != nil || rowNumber < 0 || rowNumber >= len(indices)+d.OmittedCount):
			return 0, fmt.Errorf("%q is not a row's number, from 0 to %d; to name rows by a column, set id under dataset",
				name, len(indices)+d.OmittedCount-1)
		}
		return -1, nil
	}
}
