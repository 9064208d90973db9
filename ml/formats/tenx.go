package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// BarcodeColumn is the name of the id column of a 10x dataset.
	BarcodeColumn = "barcode"
	// geneExpressionType is the feature type of genes in features.tsv.
	geneExpressionType = "Gene Expression"
)

// tenXMatrixPattern matches the name of a 10x dataset's matrix. GEO adds a prefix for the sample to all three names.
var tenXMatrixPattern = regexp.MustCompile(`^(|[^.].*)matrix\.mtx(\.gz)?$`)

// tenXFiles holds the paths of a dataset in the layout of 10x Genomics' Cell Ranger.
type tenXFiles struct{ matrixPath, barcodesPath, featuresPath string }

// listTenXMatrices returns the paths of the 10x matrices in directory or, if it has none, in its subdirectories.
func listTenXMatrices(directory string) (paths []string) {
	entries, _ := os.ReadDir(directory) // The reader of images reports a directory that cannot be listed.
	var nestedPaths []string
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		switch {
		case entry.IsDir():
			if nestedPath := findFirstFile(filepath.Join(path, "matrix.mtx")); nestedPath != "" {
				nestedPaths = append(nestedPaths, nestedPath)
			}
		case tenXMatrixPattern.MatchString(entry.Name()) && !slices.Contains(paths, strings.TrimSuffix(path, ".gz")):
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nestedPaths
	}
	return paths
}

// findFirstFile returns the first of paths that exists, as it is or with .gz added, or "".
func findFirstFile(paths ...string) string {
	for _, path := range paths {
		for _, candidate := range []string{path, path + ".gz"} {
			if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() {
				return candidate
			}
		}
	}
	return ""
}

// findTenXFiles returns the 10x dataset of a directory or of its matrix file. It returns nil for a Matrix Market file
// that has neither barcodes nor features beside it.
func findTenXFiles(path string) (*tenXFiles, error) {
	matrixPaths := listTenXMatrices(path)
	if len(matrixPaths) > 1 {
		return nil, fmt.Errorf("the directory has %d matrices; give the path of one, such as %s", len(matrixPaths), matrixPaths[0])
	}
	isDirectory := len(matrixPaths) == 1
	if isDirectory {
		path = matrixPaths[0]
	}
	parts := tenXMatrixPattern.FindStringSubmatch(filepath.Base(path))
	if parts == nil {
		return nil, nil
	}
	prefix := strings.TrimSuffix(path, parts[0]) + parts[1]
	files := &tenXFiles{path, findFirstFile(prefix + "barcodes.tsv"), findFirstFile(prefix+"features.tsv", prefix+"genes.tsv")}
	switch {
	case files.barcodesPath == "" && files.featuresPath == "" && !isDirectory:
		return nil, nil
	case files.barcodesPath == "":
		return nil, fmt.Errorf("a 10x dataset needs %sbarcodes.tsv beside its matrix, with or without .gz", parts[1])
	case files.featuresPath == "":
		return nil, fmt.Errorf("a 10x dataset needs %sfeatures.tsv or %[1]sgenes.tsv beside its matrix, with or without .gz", parts[1])
	}
	return files, nil
}

// warnOfUnusedBarcodes adds a warning if the matrix at path, which is not part of a 10x dataset, lies beside a file of barcodes.
func warnOfUnusedBarcodes(path string, warnings *warningList) {
	if names, _ := fs.Glob(os.DirFS(filepath.Dir(path)), "*barcodes*"); len(names) > 0 {
		warnings.add("each row of the matrix is read as a sample, and %s is not used; "+
			"if its rows are genes, name the files matrix.mtx, barcodes.tsv and features.tsv", quoteTruncated(names[0]))
	}
}

// wrapError adds the name of the file at path to err, unless f or err is nil.
func (f *tenXFiles) wrapError(path string, err error) error {
	if f == nil {
		return err
	}
	return wrapWithPath(filepath.Base(path), err)
}

// readRecords returns the trimmed cells of each line of barcodes.tsv or features.tsv, which have no header.
func (f *tenXFiles) readRecords(path string) ([][]string, error) {
	// These files have no options, so messages suggest none.
	file := textFile{path: path, options: Options{SettingFormatter: func(string, string) string { return "" }}}
	records, err := file.readAllRecords('\t')
	return records, f.wrapError(path, err)
}

func (f *tenXFiles) readBarcodes(cellCount int) ([]string, error) {
	records, err := f.readRecords(f.barcodesPath)
	if err != nil {
		return nil, err
	}
	if len(records) != cellCount {
		return nil, fmt.Errorf("%s has %s lines, and the matrix has %s cells; it needs one line for each cell, and no header",
			filepath.Base(f.barcodesPath), formatCount(len(records)), formatCount(cellCount))
	}
	barcodes := make([]string, cellCount)
	for i, cells := range records {
		barcodes[i] = cells[0]
	}
	return barcodes, nil
}

// readFeatures returns the header of a table with a column for each feature, followed by BarcodeColumn. A line of the file
// has a feature's ID, and optionally its symbol and its type.
func (f *tenXFiles) readFeatures(warnings *warningList) (tableHeader, error) {
	records, err := f.readRecords(f.featuresPath)
	if err != nil {
		return tableHeader{}, err
	}
	var names []string
	skipReasons := map[int]string{}
	for j, cells := range records {
		cells = append(cells, "", "")
		names = append(names, cmp.Or(cells[1], cells[0]))
		if featureType := cells[2]; featureType != "" && featureType != geneExpressionType {
			skipReasons[j] = "features of the type " + quoteTruncated(featureType)
		}
	}
	if len(skipReasons) == len(names) { // Without genes, the other features are the data.
		clear(skipReasons)
	}
	return newTableHeader(append(makeNamesUnique(names, warnings), BarcodeColumn), skipReasons, warnings)
}

// makeNamesUnique appends -1, -2 and so on to the repeats of a name, as AnnData's var_names_make_unique does.
func makeNamesUnique(names []string, warnings *warningList) []string {
	isUsed := map[string]bool{}
	for _, name := range names {
		isUsed[name] = true
	}
	nextSuffixes := map[string]int{}
	var renamed []string
	for j, name := range names {
		if nextSuffixes[name] == 0 {
			nextSuffixes[name] = 1
			continue
		}
		for isUsed[names[j]] {
			names[j] = fmt.Sprintf("%s-%d", name, nextSuffixes[name])
			nextSuffixes[name]++
		}
		isUsed[names[j]] = true
		renamed = append(renamed, names[j])
	}
	if len(renamed) > 0 {
		warnings.add("features that repeat a name are called %s", formatNames(renamed))
	}
	return names
}

// selectFeatures sets the orientation, the schema and the output indices of a 10x dataset.
func (s *marketSource) selectFeatures(warnings *warningList) error {
	header, err := s.tenX.readFeatures(warnings)
	if err != nil {
		return err
	}
	featureCount := len(header.names) - 1
	cellCount := s.file.columnCount
	switch featureCount {
	case s.file.rowCount:
		s.isTransposed = true
	case s.file.columnCount:
		cellCount = s.file.rowCount
		warnings.add("the matrix is read with a row for each cell, because it has a column for each feature")
	default:
		return fmt.Errorf("%s has %s lines, and the matrix has the shape %d×%d; it needs one line for each row, and no header",
			filepath.Base(s.tenX.featuresPath), formatCount(featureCount), s.file.rowCount, s.file.columnCount)
	}
	options := s.options
	namesOtherID := options.ID != "" && foldName(options.ID) != BarcodeColumn
	if !options.IsSecondaryInput && (options.Label+options.Group != "" || namesOtherID) {
		return errors.New("a 10x dataset has only features and barcodes, so label, id and group do not apply" +
			options.formatAdvice("; its labels go in %s", "labels", "FILE"))
	}
	options.Label, options.Group = "", ""
	options.ID = header.names[featureCount]
	layout, err := header.resolveLayout(options, warnings)
	if err != nil {
		return err
	}
	s.rowSchema = layout.buildSchema()
	s.rowSchema.Rows = cellCount
	s.rowSchema.HasBarcodes = true
	s.outputIndices = slices.Repeat([]int32{skippedColumn}, featureCount)
	for outputIndex, j := range layout.numericColumns {
		s.outputIndices[j] = int32(outputIndex)
		if outputIndex >= s.rowSchema.Width {
			s.outputIndices[j] = extraColumn
		}
	}
	return nil
}
