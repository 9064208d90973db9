package formats

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fileFormat selects the rowSource for a path.
type fileFormat int

const (
	textFormat fileFormat = iota // plain or gzip-compressed
	workbookFormat
	marketFormat // a Matrix Market file, or a 10x dataset
	parquetFormat
	npyFormat
	npzFormat
	imageFormat     // one PNG or JPEG file
	directoryFormat // a directory of images
)

// isTextTable reports whether newTextFile accepts the format.
func (f fileFormat) isTextTable() bool { return f == textFormat || f == workbookFormat }

const (
	npyMagic     = "\x93NUMPY"
	parquetMagic = "PAR1"
	zipMagic     = "PK"
	gzipMagic    = "\x1f\x8b"
	oleMagic     = "\xd0\xcf\x11\xe0" // .xls, and any workbook with a password
)

var (
	textExtensions     = []string{".csv", ".tsv", ".txt", ".tab", ".dat", ".data", ".psv", ".gz"}
	workbookExtensions = []string{".xlsx", ".xlsm"}
	imageExtensions    = []string{".png", ".jpg", ".jpeg", ".jpe", ".jfif"}
)

// detectFormat returns the format of path from the extension and the magic number. It returns an error with advice for
// an unsupported format.
func detectFormat(path string) (fileFormat, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, errors.Unwrap(err)
	case info.IsDir() && len(listTenXMatrices(path)) > 0:
		return marketFormat, nil
	case info.IsDir():
		return directoryFormat, nil
	case !info.Mode().IsRegular():
		return 0, errors.New("this is a pipe or a device, which cannot be read twice; save the data to a file")
	case info.Size() == 0:
		return 0, errors.New("the file is empty")
	}
	magic, err := readMagic(path)
	if err != nil {
		return 0, err
	}
	extension := getExtension(path)
	if advice := describeUnsupportedFormat(extension, magic); advice != "" {
		return 0, errors.New(advice)
	}
	innerExtension := getExtension(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	switch {
	case innerExtension == ".mtx", strings.EqualFold(magic, marketBanner):
		return marketFormat, nil
	case slices.Contains(workbookExtensions, extension):
		return workbookFormat, nil
	case strings.HasPrefix(magic, gzipMagic):
		if slices.Contains([]string{".npy", ".npz", ".parquet", ".xlsx", ".tar", ".tgz"}, innerExtension) {
			return 0, errors.New("only text is read through gzip; decompress the file first")
		}
		return textFormat, nil
	case strings.HasPrefix(magic, npyMagic):
		return npyFormat, nil
	case extension == ".npz", extension == ".npy" && strings.HasPrefix(magic, zipMagic):
		return npzFormat, nil
	case extension == ".npy":
		return npyFormat, nil
	case slices.Contains(textExtensions, extension):
		return textFormat, nil
	case extension == ".parquet", strings.HasPrefix(magic, parquetMagic):
		return parquetFormat, nil
	case slices.Contains(imageExtensions, extension):
		return imageFormat, nil
	}
	return 0, fmt.Errorf("files that end in %s are not supported; "+
		"save the data as .csv, .tsv, .xlsx, .parquet, .mtx, .npy or .npz, or as a directory of PNG or JPEG images",
		quoteTruncated(extension))
}

// describeUnsupportedFormat returns the error message for a well-known format that is not supported, or "".
func describeUnsupportedFormat(extension, magic string) string {
	switch extension {
	case ".xlsx", ".xlsm":
		if strings.HasPrefix(magic, oleMagic) {
			return "this workbook has a password, or is in the format of Excel 97; save it as .xlsx without a password"
		}
	case ".xlsb", ".xls", ".ods", ".numbers":
		return `this kind of workbook is not supported; save it as .xlsx, or its sheet as "CSV UTF-8"`
	case ".zip", ".tar", ".7z", ".rar", ".bz2", ".xz", ".zst":
		return "this is an archive; extract it first"
	case ".pt", ".pth", ".pkl", ".pickle", ".h5", ".hdf5", ".h5ad", ".mat":
		return "this format is not supported; " +
			"load it in Python, and save the array with numpy.save or the table with DataFrame.to_parquet"
	}
	isZipOrXLS := strings.HasPrefix(magic, zipMagic+"\x03\x04") || strings.HasPrefix(magic, oleMagic)
	if isZipOrXLS && slices.Contains(textExtensions, extension) {
		return `this is a workbook or an archive under the name of a text file; save it as .xlsx or "CSV UTF-8", or extract it`
	}
	return ""
}

// getExtension returns the extension of path in lower case, with its dot.
func getExtension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// readMagic returns enough leading bytes of a file to hold any of the magic numbers.
func readMagic(path string) (string, error) {
	file, err := openFile(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(marketBanner))))
	return string(start), err
}
