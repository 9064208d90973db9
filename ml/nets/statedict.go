package nets

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// MarshalWeights returns a safetensors file that PyTorch can load as a state_dict, with a description.
func MarshalWeights(description any, params []Param, weights []device.Array) ([]byte, error) {
	var w tensorfile.Writer
	for i, p := range params {
		tensorfile.Put(&w, p.Name, p.toTorch(weights[i].Data), p.TorchDims()...)
	}
	return w.Bytes(description)
}

// ReadWeights reads what MarshalWeights wrote.
func ReadWeights(r *tensorfile.Reader, params []Param) ([]device.Array, error) {
	weights := make([]device.Array, len(params))
	for i, p := range params {
		data, dims := tensorfile.Get[float32](r, p.Name)
		if err := r.Err(); err != nil {
			return nil, err
		}
		if expected := p.TorchDims(); !slices.Equal(dims, expected) {
			return nil, fmt.Errorf("tensor %q has shape %v, and the network needs %v", p.Name, dims, expected)
		}
		weights[i] = p.FromTorch(data)
	}
	return weights, nil
}
