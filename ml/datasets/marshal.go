package datasets

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/isosweep/isosweep/ml/tensorfile"
)

// getTextArrays returns the split's string slices by the names of the stored arrays that hold them as JSON.
func (s NamedSplit) getTextArrays() map[string]*[]string {
	return map[string]*[]string{s.Name + ".ids": &s.IDs, s.Name + ".groups": &s.Groups}
}

// Marshal returns the dataset as a safetensors file.
func (d *Dataset) Marshal() ([]byte, error) {
	var w tensorfile.Writer
	for _, s := range d.Splits() {
		tensorfile.PutRows(&w, s.Name+".rows", s.Rows)
		tensorfile.Put(&w, s.Name+".labels", s.Labels, len(s.Labels))
		tensorfile.Put(&w, s.Name+".source", s.SourceIndices, len(s.SourceIndices))
		tensorfile.PutRows(&w, s.Name+".chart", s.Chart)
		for name, list := range s.getTextArrays() {
			if len(*list) > 0 {
				text, _ := json.Marshal(*list) // It cannot fail for strings.
				tensorfile.Put(&w, name, text, len(text))
			}
		}
	}
	d.Scaling.Put(&w)
	return w.Bytes(d.Description)
}

// Unmarshal decodes a result of Marshal. The pixels of the dataset share the memory of file.
func Unmarshal(file []byte) (*Dataset, error) {
	d := &Dataset{}
	r, err := tensorfile.Open(file, &d.Description)
	if err != nil {
		return nil, err
	}
	for _, s := range d.Splits() {
		s.Rows = tensorfile.GetRows(r, s.Name+".rows")
		s.Chart = tensorfile.GetMatrix(r, s.Name+".chart")
		s.Labels, _ = tensorfile.Get[int32](r, s.Name+".labels")
		s.SourceIndices, _ = tensorfile.Get[int32](r, s.Name+".source")
		for name, list := range s.getTextArrays() {
			if r.Has(name) {
				text, _ := tensorfile.Get[uint8](r, name)
				err = errors.Join(err, json.Unmarshal(text, list))
			}
		}
	}
	d.Scaling = ReadScaling(r)
	if err := errors.Join(err, r.Err()); err != nil {
		return nil, fmt.Errorf("not a stored dataset: %w", err)
	}
	return d, nil
}
