package catalog

import (
	"github.com/isosweep/isosweep/config/param"
)

// The file names of a dataset in MNIST's layout.
const (
	TrainImages = "train-images-idx3-ubyte"
	TrainLabels = "train-labels-idx1-ubyte"
	TestImages  = "t10k-images-idx3-ubyte"
	TestLabels  = "t10k-labels-idx1-ubyte"
)

// CIFAR-10 is published as an archive of five training batches and a test batch.
const (
	CIFARArchive = "cifar-10-binary.tar.gz"
	CIFARTest    = "test_batch.bin"
)

// CustomDatasetFile names the only input file of the data step of a custom dataset: the dataset blob that the client uploaded.
const CustomDatasetFile = "dataset"

// GeneratedTestRows is the number of test rows of a generated dataset.
const GeneratedTestRows = 2000

// SampleDataset is the dataset that is embedded in the binary.
const SampleDataset = "fashion-sample"

// DatasetSource describes a built-in dataset.
type DatasetSource struct {
	Shape DataShape
	// Files describes the published files, uncompressed unless their names end in .gz. A generated dataset has none.
	Files map[string]File
	// Mirrors lists the URL prefixes that serve each file gzipped.
	Mirrors []string
	// Directory is the subdirectory in which torchvision or the dataset's archive puts the files.
	Directory string
	// Defaults overrides parameter defaults.
	Defaults param.Values
	// Classes holds the name of each label, from 0. If it is nil, a label is displayed as its number.
	Classes []string
}

// File identifies a file by its contents.
type File struct {
	SHA256 string `json:"SHA256"`
	Size   int    `json:"Size"`
}

func listDatasets() map[string]DatasetSource {
	fashionClasses := []string{"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"}
	mnistShape := DataShape{Rows: 60_000, Width: 784, Channels: 1, Labelled: true}
	return map[string]DatasetSource{
		"mnist": {
			Files: map[string]File{
				TrainImages: {"ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db", 47_040_016},
				TrainLabels: {"65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5", 60_008},
				TestImages:  {"0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7", 7_840_016},
				TestLabels:  {"ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2", 10_008},
			},
			Mirrors:   []string{"https://ossci-datasets.s3.amazonaws.com/mnist", "https://storage.googleapis.com/cvdf-datasets/mnist"},
			Directory: "MNIST/raw", Shape: mnistShape,
			Defaults: param.Values{smallAugmentationDefault: "digits"},
		},
		"fashion-mnist": {
			Files: map[string]File{
				TrainImages: {"c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888", 47_040_016},
				TrainLabels: {"bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9", 60_008},
				TestImages:  {"5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b", 7_840_016},
				TestLabels:  {"0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34", 10_008},
			},
			Mirrors: []string{
				"https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion",
				"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
			},
			Directory: "FashionMNIST/raw", Shape: mnistShape,
			Classes: fashionClasses,
		},
		SampleDataset: {
			Files: map[string]File{
				TrainImages: {"6dded81672539b5d148c1a85358069d1808c316dc6f6c0abfd12ba3ced5dd394", 4_704_016},
				TrainLabels: {"d7c464914ae4b919728c5c99c3cdde5a0259febf1e99ddc6927a15768731d7dc", 6_008},
				TestImages:  {"7a6d8e07ea021ec5bc73135ebd0a5770799557ec6f8242d8749c4f32a3cf4643", 784_016},
				TestLabels:  {"b40abac7ec8228f434940f579deb7cf7b6e3103b5274cb91d1545771f5ef1c8b", 1_008},
			},
			Classes: fashionClasses, Shape: DataShape{Rows: 6000, Width: 784, Channels: 1, Labelled: true},
		},
		"cifar10": {
			Files:     map[string]File{CIFARArchive: {"c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd", 170_052_171}},
			Mirrors:   []string{"https://www.cs.toronto.edu/~kriz"},
			Directory: "cifar-10-batches-bin",
			Classes:   []string{"airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"},
			Shape:     DataShape{Rows: 50_000, Width: 3072, Channels: 3, Labelled: true}, Defaults: param.Values{"kind": "conv", "latent": 128},
		},
		"s-curve":    {Shape: DataShape{Rows: 10_000, Width: 3}},
		"swiss-roll": {Shape: DataShape{Rows: 10_000, Width: 3}},
		"two-moons":  {Shape: DataShape{Rows: 10_000, Width: 2, Labelled: true}},
	}
}

// LookupPublishedFile returns the name of the built-in dataset that has a file with the given SHA-256.
func LookupPublishedFile(digest string) (name string, ok bool) {
	for name, source := range Datasets() {
		for _, file := range source.Files {
			if file.SHA256 == digest {
				return name, true
			}
		}
	}
	return "", false
}
