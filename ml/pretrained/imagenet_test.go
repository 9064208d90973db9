package pretrained

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/datasets/fashionsample"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// fetchDefaultWeights returns the pinned file that the hub reference names. It downloads the file unless the user's cache
// directory has an intact copy. If the download fails, it skips the test, or fails it if CI is set.
func fetchDefaultWeights(t *testing.T, reference string) []byte {
	t.Helper()
	pinned, _ := catalog.ParseHubReference(reference)
	require.NotEmpty(t, pinned.SHA256, "%s is not one of the default weights", reference)

	cacheDirectory := filepath.Join(testutil.Must(os.UserCacheDir()), "isosweep-test")
	cachePath := filepath.Join(cacheDirectory, pinned.SHA256+".safetensors")
	file, err := os.ReadFile(cachePath)
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(file)) == pinned.SHA256 {
		return file
	}

	hub := Hub{Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co")}
	file, err = hub.FetchPinned(t.Context(), pinned.Repository, pinned.Revision, pinned.Name, pinned.SHA256)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("this test needs network access to %s: %v", hub.Endpoint, err)
	}
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(cacheDirectory, 0o700))
	require.NoError(t, os.WriteFile(cachePath, file, 0o600))
	return file
}

// readFashionImages returns the first imageCount test images of the Fashion-MNIST sample, as rows of values from 0 to 1.
func readFashionImages(imageCount int) matrix.Dense {
	const idxRank = 3 // The axes are image, row and column.
	idxFile := testutil.Must(fashionsample.ReadFile("t10k-images-idx3-ubyte"))
	pixels := testutil.Must(formats.ParseIDX(idxFile, idxRank)).Data
	images := matrix.New(imageCount, getGrayShape().Size())
	for i := range images.Data {
		images.Data[i] = float32(pixels[i]) / 255
	}
	return images
}

// The expected features are torchvision's in float64. `scripts/reference_pretrained.py testdata WEIGHTS` writes them.
func TestLoad_MatchesTorchvisionWithImageNetWeights(t *testing.T) {
	expected := mltest.LoadReference[struct {
		ImageCount, Size int
		Features         []float32
	}](t)
	weights := fetchDefaultWeights(t, "hf:timm/resnet18.tv_in1k")

	network, err := Load("resnet18", weights, getGrayShape(), expected.Size)
	require.NoError(t, err)
	actual, err := network.Features(t.Context(), mltest.OpenCPU(t), readFashionImages(expected.ImageCount))
	require.NoError(t, err)
	mltest.AssertNear(t, "features", actual.Data, expected.Features, 1e-4)
}
