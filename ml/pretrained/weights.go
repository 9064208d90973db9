package pretrained

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gomlx/compute/dtypes/bfloat16"
	"github.com/gomlx/compute/dtypes/float16"
	"github.com/nlpodyssey/safetensors"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
)

// maxListedMismatches is the maximum number of invalid tensors that an error lists.
const maxListedMismatches = 5

// readWeights calls visit with each parameter's values, in PyTorch's layout. It ignores tensors that are not in params.
func (a architecture) readWeights(file []byte, params []nets.Param, visit func(nets.Param, []float32)) error {
	tensors, err := safetensors.Deserialize(file)
	if err != nil {
		return fmt.Errorf("the weights are not a safetensors file: %s. To make one, run\n  %s",
			describeInvalidFile(file, err), a.formatConversionCommand())
	}
	var mismatches []string
	for _, p := range params {
		if values, err := decodeTensor(tensors, p); err != nil {
			mismatches = append(mismatches, fmt.Sprintf("%s %v", p.Name, err))
		} else {
			visit(p, values)
		}
	}
	mismatchCount := len(mismatches)
	if mismatchCount == 0 {
		return nil
	}
	if mismatchCount > maxListedMismatches {
		mismatches = append(mismatches[:maxListedMismatches], fmt.Sprintf("and %d more", mismatchCount-maxListedMismatches))
	}
	return fmt.Errorf("the weights do not match torchvision's %s in %d of %d tensors:\n  %s\nTo create a matching file, run\n  %s",
		a.torchvisionName, mismatchCount, len(params), strings.Join(mismatches, "\n  "), a.formatConversionCommand())
}

// formatConversionCommand returns a shell command that saves torchvision's ImageNet weights as safetensors.
func (a architecture) formatConversionCommand() string {
	script := "import torchvision, safetensors.torch as s; " +
		"s.save_file(torchvision.models.%s(weights='DEFAULT').state_dict(), '%s.safetensors')"
	return fmt.Sprintf(`python -c "`+script+`"`, a.torchvisionName, a.name)
}

// describeInvalidFile guesses the actual type of a file that failed to parse with err.
func describeInvalidFile(file []byte, err error) string {
	hasPrefix := func(prefix string) bool { return bytes.HasPrefix(bytes.TrimSpace(file), []byte(prefix)) }
	switch {
	case len(file) == 0:
		return "it is empty"
	case len(file) > 9 && string(file[7:10]) == "\x00{\"": // The high byte of the 8-byte header length, then the JSON header.
		return fmt.Sprintf("it has a safetensors header, but is truncated or corrupt (%v)", err)
	case hasPrefix("PK\x03\x04"), hasPrefix("\x80\x02"):
		return "it is a zip archive or a pickle, as torch.save writes for a .pth"
	case hasPrefix("version https://git-lfs"):
		return "it is a Git LFS pointer, which `git lfs pull` replaces with the file"
	case hasPrefix("<"):
		return "it is an HTML page, saved instead of the file that it links to"
	}
	return err.Error()
}

// decodeTensor returns p's tensor as float32. The caller prefixes an error's text with the tensor's name.
func decodeTensor(tensors safetensors.SafeTensors, p nets.Param) ([]float32, error) {
	view, ok := tensors.Tensor(p.Name)
	if !ok {
		return nil, errors.New("is missing")
	}
	dims := p.TorchDims()
	if !slices.EqualFunc(view.Shape(), dims, func(actual uint64, expected int) bool { return actual == uint64(expected) }) {
		return nil, fmt.Errorf("has shape %v, not %v", view.Shape(), dims)
	}
	order := binary.LittleEndian
	decode, ok := map[safetensors.DType]func([]byte) float32{
		safetensors.F16:  func(b []byte) float32 { return float16.FromBits(order.Uint16(b)).Float32() },
		safetensors.BF16: func(b []byte) float32 { return bfloat16.FromBits(order.Uint16(b)).Float32() },
		safetensors.F32:  func(b []byte) float32 { return math.Float32frombits(order.Uint32(b)) },
		safetensors.F64:  func(b []byte) float32 { return float32(math.Float64frombits(order.Uint64(b))) },
	}[view.DType()]
	if !ok {
		return nil, fmt.Errorf("has type %v, not F32, F16, BF16 or F64", view.DType())
	}
	raw, elementBytes := view.Data(), int(view.DType().Size())
	values := make([]float32, len(raw)/elementBytes)
	for i := range values {
		values[i] = decode(raw[i*elementBytes:])
	}
	if !(matrix.Dense{Cols: 1, Data: values}).Finite() {
		return nil, errors.New("holds a value that is not finite in float32")
	}
	if strings.HasSuffix(p.Name, ".running_var") && slices.Min(values) < 0 {
		return nil, errors.New("holds a negative variance")
	}
	return values, nil
}
