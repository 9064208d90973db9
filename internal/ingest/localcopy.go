package ingest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
)

// LocalFile is one file of a user's copy of a built-in dataset.
type LocalFile struct {
	// File holds the digest and the size of Data.
	catalog.File
	Path string
	Data []byte
}

// ReadLocalCopy reads the copy at root of the built-in dataset with the given name, and returns its files by their
// published names. Every error is a config.InputError.
func ReadLocalCopy(dataset, root string) (map[string]LocalFile, error) {
	source := catalog.Datasets()[dataset]
	paths, err := findFiles(root, source)
	if err != nil {
		return nil, config.BadInput("dataset: %w", err)
	}
	files := map[string]LocalFile{}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		path := paths[name]
		decompress := filepath.Ext(name) != ".gz" // A file that is published as .gz is stored compressed.
		data, err := readFile(path, decompress, source.Files[name].Size)
		if err != nil {
			return nil, config.BadInput("dataset: cannot read %s: %w", path, err)
		}
		file := catalog.File{SHA256: artifacts.Digest(data), Size: len(data)}
		if name == catalog.CIFARArchive && file != source.Files[name] {
			return nil, config.BadInput("dataset: %s is not the published %s: it is truncated or was repacked; "+
				"download it again, or extract it and set path to its directory", path, name)
		}
		// MNIST and Fashion-MNIST use the same file names, so users confuse them.
		actualDataset, isPublished := catalog.LookupPublishedFile(file.SHA256)
		if isPublished && !slices.Equal(catalog.Datasets()[actualDataset].Classes, source.Classes) {
			return nil, config.BadInput("dataset: %s belongs to %s, and not to %s; change name or path", path, actualDataset, dataset)
		}
		files[name] = LocalFile{File: file, Path: path, Data: data}
	}
	return files, nil
}

// findFiles returns the paths of the files of source under root, by their published names.
func findFiles(root string, source catalog.DatasetSource) (map[string]string, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	_, isCIFAR := source.Files[catalog.CIFARArchive]
	if !info.IsDir() {
		if isCIFAR && strings.HasSuffix(root, "gz") {
			return map[string]string{catalog.CIFARArchive: root}, nil
		}
		return nil, fmt.Errorf("%s is a file; path must be the directory that holds the dataset's files", root)
	}
	requiredNames := slices.Sorted(maps.Keys(source.Files))
	// The archive is preferred to its extracted batches, because it has the same digest as a download, so cached results apply.
	if isCIFAR && findFile(root, source.Directory, catalog.CIFARArchive) == "" {
		requiredNames = []string{catalog.CIFARTest, "data_batch_1.bin"}
		for batch := 2; batch <= 5; batch++ {
			name := fmt.Sprintf("data_batch_%d.bin", batch)
			if findFile(root, source.Directory, name) != "" {
				requiredNames = append(requiredNames, name)
			}
		}
	}
	paths := map[string]string{}
	for _, name := range requiredNames {
		paths[name] = findFile(root, source.Directory, name)
		if paths[name] != "" {
			continue
		}
		if findFile(root, "cifar-10-batches-py", "test_batch") != "" {
			return nil, fmt.Errorf("%s holds CIFAR-10's Python version; isosweep reads the binary one, %s", root, catalog.CIFARArchive)
		}
		return nil, fmt.Errorf("%s has no %s or %[2]s.gz, nor has %s", root, name, filepath.Join(root, source.Directory))
	}
	return paths, nil
}

// findFile returns the path of the named file under root, or "". It tries the subdirectories and the variants of name
// that browsers, archive tools and torchvision produce.
func findFile(root, datasetDirectory, name string) string {
	dottedName := strings.Replace(name, "-idx", ".idx", 1)
	for _, directory := range []string{"", "raw", datasetDirectory, name} {
		for _, variant := range []string{name, name + ".gz", dottedName, dottedName + ".gz"} {
			path := filepath.Join(root, directory, variant)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				return path
			}
		}
	}
	return ""
}
