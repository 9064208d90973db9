package pretrained

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/compute/dtypes/bfloat16"
	"github.com/gomlx/compute/dtypes/float16"
	"github.com/nlpodyssey/safetensors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/nets"
)

type stateDict map[string]safetensors.TensorView

func (s stateDict) put(name string, dtype safetensors.DType, values any, dims ...int) {
	var shape []uint64
	for _, d := range dims {
		shape = append(shape, uint64(d))
	}
	s[name] = testutil.Must(safetensors.NewTensorView(dtype, shape, testutil.Must(binary.Append(nil, binary.LittleEndian, values))))
}

func (s stateDict) serialize() []byte { return testutil.Must(safetensors.Serialize(s, nil)) }

// listTorchParams describes a network's tensors in PyTorch's shapes.
func listTorchParams(name string) []nets.Param {
	params := testutil.Must(findArchitecture(name)).buildLayers(MinSize).Params()
	for i, p := range params {
		if p.Torch != nil {
			params[i].Dims = p.Torch.Dims
		}
	}
	return params
}

// newRandomStateDict returns seeded weights that are large enough for activations not to vanish before the last layer.
func newRandomStateDict(name string) stateDict {
	s := stateDict{}
	params := listTorchParams(name)
	for i := range params {
		params[i].Bound *= 2
	}
	for i, w := range nets.InitWeights(params, 0) {
		s.put(params[i].Name, safetensors.F32, w.Data, w.Dims...)
	}
	return s
}

func assertErrorContainsAll(t *testing.T, err error, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		assert.ErrorContains(t, err, substring)
	}
}

func TestArchitectures_MatchTorchvisionParameterCounts(t *testing.T) {
	// Each count is num_params in torchvision 0.28.0's metadata, minus the parameters of the classifier's layers.
	countLinearParams := func(in, out int) int { return (in + 1) * out }
	for name, expected := range map[string]int{
		"vgg16":    138357544 - countLinearParams(512*7*7, 4096) - countLinearParams(4096, 4096) - countLinearParams(4096, 1000),
		"resnet18": 11689512 - countLinearParams(512, 1000),
		"resnet34": 21797672 - countLinearParams(512, 1000),
		"resnet50": 25557032 - countLinearParams(2048, 1000),
		"convnext": 88591464 - 2*1024 - countLinearParams(1024, 1000), // Its classifier starts with a layer norm.
		"mnasnet":  2218512 - countLinearParams(1280, 1000),
	} {
		actual := 0
		for _, p := range listTorchParams(name) {
			if !strings.Contains(p.Name, "running_") {
				actual += device.CountElements(p.Dims)
			}
		}
		assert.Equal(t, expected, actual, name)
	}
}

func TestCheckAndLoad_ListInvalidTensors(t *testing.T) {
	s := newRandomStateDict("mnasnet")
	s.put("classifier.1.bias", safetensors.F32, []float32{float32(math.NaN())}, 1)
	s.put("layers.1.num_batches_tracked", safetensors.I64, int64(7), 1)
	require.NoError(t, Check("mnasnet", s.serialize()), "tensors that the network does not use must be ignored")
	assertErrorContainsAll(t, Check("resnet18", s.serialize()), "resnet18 in 100 of 100 tensors", "conv1.weight is missing", "and 95 more")
	assertErrorContainsAll(t, Check("alexnet", s.serialize()), `"alexnet" is not one of vgg16, resnet18`)

	delete(s, "layers.0.weight")
	s.put("layers.1.weight", safetensors.F32, make([]float32, 32), 32)
	s.put("layers.1.bias", safetensors.I32, make([]int32, 16), 16)
	s.put("layers.1.running_mean", safetensors.F64, slices.Repeat([]float64{1e300}, 16), 16)
	s.put("layers.1.running_var", safetensors.F32, slices.Repeat([]float32{-1}, 16), 16)
	_, loadErr := Load("mnasnet", s.serialize(), getGrayShape(), 64)
	for _, err := range []error{Check("mnasnet", s.serialize()), loadErr} {
		assertErrorContainsAll(t, err, "in 5 of", "layers.0.weight is missing", "layers.1.weight has shape [32], not [16]",
			"layers.1.bias has type I32",
			"running_mean holds a value that is not finite", "running_var holds a negative variance", "torchvision.models.mnasnet0_5(")
	}
}

func TestCheck_IdentifiesWrongFileType(t *testing.T) {
	for file, expected := range map[string]string{
		"":                        "empty",
		"PK\x03\x04\x00\x00\x08":  ".pth",
		"\x80\x02\x8a\nl\xfc\x9c": ".pth",
		"\n<!doctype html><html>": "HTML page",
		"version https://git-lfs.github.com/spec/v1\n":             "Git LFS pointer",
		string(newRandomStateDict("mnasnet").serialize()[:100000]): "truncated",
	} {
		assertErrorContainsAll(t, Check("vgg16", []byte(file)), "not a safetensors file", expected, "s.save_file(torchvision.models.vgg16(")
	}
}

func TestDecodeTensor_ReadsAllFloatTypes(t *testing.T) {
	expected := []float32{1.5, -0.25, 96}
	for dtype, values := range map[safetensors.DType]any{
		safetensors.F16: float16.FromFloat32s(expected...), safetensors.BF16: bfloat16.FromFloat32s(expected...),
		safetensors.F32: expected, safetensors.F64: mltest.ToFloat64(expected),
	} {
		s := stateDict{}
		s.put("w", dtype, values, 3)
		actual := testutil.Must(decodeTensor(testutil.Must(safetensors.Deserialize(s.serialize())), nets.Param{Name: "w", Dims: []int{3}}))
		mltest.AssertNear(t, dtype.String(), actual, expected, 0)
	}
}
