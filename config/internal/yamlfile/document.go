package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// MaxFileBytes limits the size of a YAML file.
const MaxFileBytes = 1 << 20

// ReadFile returns at most MaxFileBytes + 1 bytes of a file, which is enough for ParseDocument to reject it.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
}

// ParseDocument returns the root of a file's only YAML document, or nil if it has none.
func ParseDocument(path string, data []byte) (*yaml.Node, error) {
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("%s is over 1 MiB, the limit for a YAML file", path)
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%s is not valid YAML: %s.%s", path, strings.TrimPrefix(err.Error(), "yaml: "), getSyntaxHint(data, err))
		case document.Content[0].Tag == "!!null": // An empty document is skipped.
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; a file holds one", path, document.Line)
		default:
			root = document.Content[0]
			if _, err := measureNode(path, root, map[*yaml.Node]int{}); err != nil {
				return nil, err
			}
		}
	}
}

var tabIndentPattern = regexp.MustCompile(`(?m)^ *\t+ *[^\s#]`)

// getSyntaxHint returns advice, with a leading space, for the common causes of a syntax error, or "".
func getSyntaxHint(data []byte, err error) string {
	switch {
	case strings.Contains(err.Error(), "UTF-8"):
		return " Save it as UTF-8."
	case bytes.Contains(data, []byte("```")):
		return " Remove the ``` lines of Markdown around it."
	case bytes.ContainsRune(data, '\u00a0'):
		return " It has non-breaking spaces, as text from a web page can; type ordinary ones."
	case tabIndentPattern.Match(data):
		return " Indent with spaces, not tabs."
	}
	return ""
}
