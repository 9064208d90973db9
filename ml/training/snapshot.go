package training

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// formatStateName returns the tensor name of array i in an optimizer state of arrayCount arrays.
func formatStateName(i, arrayCount int) string {
	groups := [arraysPerWeight]string{"weights", "adam.first", "adam.second"}
	groupSize := arrayCount / arraysPerWeight
	return fmt.Sprintf("%s.%d", groups[i/groupSize], i%groupSize)
}

// The tensors of a snapshot that hold Trainer.Curve and Selection.Curve.
const (
	CurveTensor           = "curve"
	ValidationCurveTensor = "validation_curve"
)

// ReadCurves returns CurveTensor and ValidationCurveTensor from a file. The second is the zero matrix if the file lacks it.
func ReadCurves(file []byte) (curve, validationCurve matrix.Dense, err error) {
	r, err := tensorfile.Open(file, &struct{}{})
	if err != nil {
		return curve, validationCurve, err
	}
	curve = tensorfile.GetMatrix(r, CurveTensor)
	if r.Has(ValidationCurveTensor) {
		validationCurve = tensorfile.GetMatrix(r, ValidationCurveTensor)
	}
	return curve, validationCurve, r.Err()
}

func formatBestWeightsName(i int) string { return fmt.Sprint("best.", i) }

// Snapshot returns the weights, Adam's moments, the curves and the best weights so far as a safetensors file, or ErrDiverged.
func (t *Trainer) Snapshot() ([]byte, error) {
	state, err := t.downloadState()
	if err != nil {
		return nil, err
	}
	var w tensorfile.Writer
	for i, a := range state {
		tensorfile.Put(&w, formatStateName(i, len(state)), a.Data, a.Dims...)
	}
	tensorfile.PutRows(&w, CurveTensor, t.curve)
	if t.validator != nil {
		tensorfile.PutRows(&w, ValidationCurveTensor, t.validator.history.Curve)
		for i, a := range t.validator.history.Weights {
			tensorfile.Put(&w, formatBestWeightsName(i), a.Data, a.Dims...)
		}
	}
	return w.Bytes(struct{}{})
}

// readSnapshot overwrites the data of state with the snapshot's, and restores the trainer's curves and best weights.
func (t *Trainer) readSnapshot(snapshot []byte, state []device.Array) error {
	r, err := tensorfile.Open(snapshot, &struct{}{})
	if err != nil {
		return err
	}
	if err := readArrays(r, state, func(i int) string { return formatStateName(i, len(state)) }); err != nil {
		return err
	}
	t.curve = tensorfile.GetMatrix(r, CurveTensor)
	if t.validator == nil {
		return r.Err()
	}
	history := &t.validator.history
	history.Curve = tensorfile.GetMatrix(r, ValidationCurveTensor)
	if r.Err() != nil {
		return r.Err()
	}
	bestIndex := FindBestEvaluation(history.Curve)
	if bestIndex < 0 {
		return nil
	}
	history.loss = history.Curve.Row(bestIndex)[ValidationLossColumn]
	history.Weights = slices.Clone(t.problem.InitialWeights)
	return readArrays(r, history.Weights, formatBestWeightsName)
}

// readArrays replaces the Data of each of arrays by the tensor that formatName names, which must have the same dimensions.
func readArrays(r *tensorfile.Reader, arrays []device.Array, formatName func(i int) string) error {
	for i, a := range arrays {
		name := formatName(i)
		data, dims := tensorfile.Get[float32](r, name)
		if len(data) != len(a.Data) || !slices.Equal(dims, a.Dims) {
			return fmt.Errorf("the snapshot belongs to another network: %s has shape %v, expected %v", name, dims, a.Dims)
		}
		arrays[i].Data = data
	}
	return nil
}
