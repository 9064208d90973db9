//go:build crosscheck

package pretrained

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// TestAgainstTorchvision reads the weights and reference values that scripts/reference_pretrained.py wrote to CROSSCHECK_DIR.
//
// A Jacobian is discontinuous where a ReLU's input changes sign or a max pool's argmax changes, and float32 rounding
// occasionally moves an activation across such a point. So most images' JVPs must agree in float32, and the rest in float64.
func TestAgainstTorchvision(t *testing.T) {
	const tolerance = 1e-4
	for _, name := range ListNames() {
		t.Run(name, func(t *testing.T) {
			stem := filepath.Join(os.Getenv("CROSSCHECK_DIR"), name)
			cases := testutil.Must(filepath.Glob(stem + ".*.safetensors"))
			if len(cases) == 0 {
				t.Fatal("there are no references; run make crosscheck")
			}
			weights := testutil.Must(os.ReadFile(stem + ".safetensors"))
			var featureErrors, jvpErrors []float64
			float64Count := 0
			for _, path := range cases {
				images, compare := loadCase(name, weights, path)
				for i := range images {
					featureError, jvpError := compare(i, dtypes.Float32)
					if jvpError > tolerance {
						_, float64Error := compare(i, dtypes.Float64)
						t.Logf("%s, image %d: JVPs within %.1e in float32, and %.1e in float64", filepath.Base(path), i, jvpError, float64Error)
						jvpError = float64Error
						float64Count++
					}
					featureErrors, jvpErrors = append(featureErrors, featureError), append(jvpErrors, jvpError)
				}
			}
			featureError, jvpError := slices.Max(featureErrors), slices.Max(jvpErrors)
			t.Logf("features within %.1e, JVPs within %.1e; %d of %d images needed float64", featureError, jvpError, float64Count, len(jvpErrors))
			if !(max(featureError, jvpError) <= tolerance) || 2*float64Count > len(jvpErrors) {
				t.Errorf("expected both within %.0e, and most images in float32", tolerance)
			}
		})
	}
}

// loadCase returns the number of images in the case at path, and a function that returns the relative errors on one image.
func loadCase(name string, weights []byte, path string) (int, func(image int, dtype dtypes.DType) (featureError, jvpError float64)) {
	var description struct{ Size int }
	reference := testutil.Must(tensorfile.Open(testutil.Must(os.ReadFile(path)), &description))
	_, dims := tensorfile.Get[float32](reference, "images")
	in := matrix.ImageShape{Channels: dims[1], Height: dims[2], Width: dims[3]}
	network := testutil.Must(Load(name, weights, in, description.Size))
	return dims[0], func(image int, dtype dtypes.DType) (float64, float64) {
		getTensor := func(key string) []float64 {
			data, _ := tensorfile.Get[float32](reference, key)
			return mltest.ToFloat64(data[image*len(data)/dims[0] : (image+1)*len(data)/dims[0]])
		}
		cpu := testutil.Must(device.Open("cpu", 1))
		defer cpu.Close()
		outputs := testutil.Must(graph.CallOnceN(cpu.Backend, func(x, tangents *graph.Node) []*graph.Node {
			y, jvp := network.Apply(nil, graph.ConvertDType(graph.Reshape(x, 1, -1), dtype))
			products := jvp(graph.ConvertDType(graph.Reshape(tangents, -1, 1, in.Size()), dtype))
			return []*graph.Node{graph.ConvertDType(y, dtypes.Float64), graph.ConvertDType(products, dtypes.Float64)}
		}, getTensor("images"), getTensor("tangents")))
		relativeError := func(actual *tensors.Tensor, expected []float64) float64 {
			return floats.Distance(tensors.MustCopyFlatData[float64](actual), expected, 2) / floats.Norm(expected, 2)
		}
		return relativeError(outputs[0], getTensor("features")), relativeError(outputs[1], getTensor("products"))
	}
}
