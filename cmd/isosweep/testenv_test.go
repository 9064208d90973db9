package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/random"
)

// runAsProgramVariable is the environment variable that makes the test binary run main. The tests start isosweep this
// way so that the Temporal server is linked only once.
const runAsProgramVariable = "RUN_AS_ISOSWEEP"

func TestMain(m *testing.M) {
	if os.Getenv(runAsProgramVariable) != "" {
		main()
	}
	os.Exit(m.Run())
}

// The dataset that newTestEnv writes has MNIST's file format. The label of a row is its index modulo classCount.
const (
	trainFileRowCount       = 256
	testRowCount            = 60
	imageHeight, imageWidth = 2, 4
	pixelCount              = imageHeight * imageWidth
	classCount              = 4
	// An IDX file starts with 4 bytes for its type and 4 bytes for each dimension.
	imageHeaderBytes, labelHeaderBytes = 16, 8
)

// The trial IDs and digests in messages are abbreviated to shortIDLength hexadecimal digits.
const shortIDLength = 12

// Study files, or their first lines, for the dataset that newTestEnv writes.
const (
	tinyNetwork   = "dataset: {name: mnist, path: data}\nnetwork: {widths: [8], activation: silu}\n"
	shortTraining = tinyNetwork + "train: {epochs: 3, batch: 50, schedule: constant, lr: 0.01}\n"
	// stepsPerEpoch is the number of optimizer steps with a batch size of 50. A study holds out 10% of the training
	// file for validation, which leaves 230 training rows: four full batches and one of 30 rows.
	stepsPerEpoch = 5
	pcaStudy      = shortTraining + "methods: [{model: pca}]"
	// longTraining occupies a slot for minutes, so the test must cancel or kill it.
	longTraining = tinyNetwork + "train: {epochs: 100000, batch: 10, lr: 1e-4, schedule: constant}\n"
)

// testEnv is a temporary working directory with a small dataset in data/ and an isosweep home in home/.
type testEnv struct {
	t         *testing.T
	dir       string
	variables []string
}

func newTestEnv(t *testing.T) *testEnv {
	env := &testEnv{t: t, dir: t.TempDir()}
	for _, entry := range os.Environ() {
		if !strings.HasPrefix(entry, "ISOSWEEP_") {
			env.variables = append(env.variables, entry)
		}
	}
	env.configure("HOME", env.resolvePath("home"), "DEVICE", "cpu", "SLOTS", "2")
	// Nothing listens on these addresses, so a test cannot download anything.
	env.configure("DATA_MIRRORS", "http://"+FindFreeAddress(), "HUB_ENDPOINT", "http://"+FindFreeAddress())
	env.configure("DASHBOARD_TOKEN", dashboardToken)
	env.writeSplit(catalog.TrainImages, catalog.TrainLabels, trainFileRowCount, random.Stream(0, "lab", 0))
	env.writeSplit(catalog.TestImages, catalog.TestLabels, testRowCount, random.Stream(1, "lab", 0))
	return env
}

// writeSplit writes rowCount noisy images and their labels to data/. The label determines which column is bright.
func (env *testEnv) writeSplit(imageFile, labelFile string, rowCount int, rng *rand.Rand) {
	images := formats.IDXArray{Dims: []int{rowCount, imageHeight, imageWidth}}
	labels := formats.IDXArray{Dims: []int{rowCount}}
	for row := range rowCount {
		label := row % classCount
		labels.Data = append(labels.Data, byte(label))
		for pixel := range pixelCount {
			brightness := rng.IntN(150)
			if pixel%imageWidth == label {
				brightness += 100
			}
			images.Data = append(images.Data, byte(brightness))
		}
	}
	env.writeFile("data/"+imageFile, string(images.Bytes()))
	env.writeFile("data/"+labelFile, string(labels.Bytes()))
}

// runSubtest runs a subtest that shares the environment's files. The environment reports failures to the subtest.
func (env *testEnv) runSubtest(name string, subtest func(t *testing.T)) {
	parent := env.t
	defer func() { env.t = parent }()
	parent.Run(name, func(t *testing.T) {
		env.t = t
		subtest(t)
	})
}

// configure sets ISOSWEEP_* variables for later commands. pairs alternates names, without the prefix, and values.
func (env *testEnv) configure(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		env.variables = append(env.variables, "ISOSWEEP_"+pair[0]+"="+pair[1])
	}
}

// cloneWithSettings returns an environment that shares the working directory and overrides some settings.
func (env *testEnv) cloneWithSettings(pairs ...string) *testEnv {
	clone := &testEnv{t: env.t, dir: env.dir, variables: slices.Clone(env.variables)}
	clone.configure(pairs...)
	return clone
}

func (env *testEnv) resolvePath(name string) string { return filepath.Join(env.dir, name) }

func (env *testEnv) readFile(name string) string {
	return string(Must(os.ReadFile(env.resolvePath(name))))
}

func (env *testEnv) writeFile(name, text string) {
	require.NoError(env.t, os.MkdirAll(filepath.Dir(env.resolvePath(name)), 0o777))
	require.NoError(env.t, os.WriteFile(env.resolvePath(name), []byte(text), 0o666))
}

// corruptFile flips one bit in the middle of a file.
func (env *testEnv) corruptFile(name string) {
	data := []byte(env.readFile(name))
	flipOneBit(data)
	env.writeFile(name, string(data))
}

func flipOneBit(data []byte) { data[len(data)/2] ^= 1 }

// glob returns the sorted paths that match pattern. Both are relative to the working directory.
func (env *testEnv) glob(pattern string) []string {
	names := Must(filepath.Glob(env.resolvePath(pattern)))
	for i, name := range names {
		names[i] = Must(filepath.Rel(env.dir, name))
	}
	return names
}

func (env *testEnv) openStore() *artifacts.Store {
	return Must(artifacts.Open(env.t.Context(), Must(artifacts.OpenDir(env.resolvePath("home/store")))))
}

func (env *testEnv) listCheckpoints() []string { return env.glob("home/store/checkpoints/*/*") }

// readManifests returns the current manifests of the steps of one kind.
func (env *testEnv) readManifests(kind string) (manifests []artifacts.Manifest) {
	store := env.openStore()
	for _, directory := range env.glob("home/store/manifests/*/*") {
		m := Must(store.GetManifest(env.t.Context(), filepath.Base(directory)))
		if bytes.Contains(m.Step, []byte(`"kind":"`+kind+`","version"`)) {
			manifests = append(manifests, m)
		}
	}
	return manifests
}

// getBlobPath returns the path of a blob, relative to the working directory.
func getBlobPath(digest string) string { return "home/store/blobs/" + digest[:2] + "/" + digest }

// dataFiles are the names of the files that newTestEnv writes to data/.
var dataFiles = []string{catalog.TrainImages, catalog.TrainLabels, catalog.TestImages, catalog.TestLabels}
