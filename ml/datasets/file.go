package datasets

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isosweep/isosweep/ml/formats"
)

// File is the path of a file or directory. Array optionally names one array of an .npz file, or one sheet of a workbook.
type File struct{ Path, Array string }

var memberPattern = regexp.MustCompile(`(?i)^(.*\.(?:npz|xlsx|xlsm)):([^/]+)$`)

// ParseFile parses name, which is a path, PATH.npz:ARRAY or PATH.xlsx:SHEET.
func ParseFile(name string) File {
	if parts := memberPattern.FindStringSubmatch(name); parts != nil {
		return File{Path: parts[1], Array: parts[2]}
	}
	return File{Path: name}
}

func (f File) isText() bool {
	if info, err := os.Stat(f.Path); err == nil && info.IsDir() {
		return false
	}
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(f.Path), ".gz"))
	return !slices.Contains([]string{".npy", ".npz", ".parquet", ".pq", ".mtx"}, extension)
}

// FormatPosition returns the path with a line or row number from formats.Block.Lines, for messages.
func (f File) FormatPosition(line int32) string {
	if f.isText() {
		return fmt.Sprintf("%s: line %d", f.Path, line)
	}
	return fmt.Sprintf("%s: row %d", f.Path, line)
}

// AdaptOptions returns options for reading f. key is the study key that gave f. Messages then suggest
// `key: PATH:ARRAY` instead of an array option.
func (f File) AdaptOptions(options formats.Options, key string) formats.Options {
	formatSetting := options.SettingFormatter
	path := f.Path
	if formatSetting == nil {
		formatSetting = formatStudyKey
		path = filepath.Base(f.Path)
	}
	options.Array = f.Array
	options.SettingFormatter = func(option, value string) string {
		if option == "array" {
			return formatSetting(key, path+":"+value)
		}
		return formatSetting(option, value)
	}
	return options
}

// formatStudyKey formats a setting as a line of a study file.
func formatStudyKey(key, value string) string {
	if strings.ContainsAny(value, "#,[]{}\n") || strings.Contains(value, ": ") {
		value = strconv.Quote(value)
	}
	return key + ": " + value
}
