package yamlfile

import (
	"fmt"

	"go.yaml.in/yaml/v4"
)

const (
	// maxExpandedBytes bounds the size of a document with each alias replaced by its anchor's value. A document without
	// aliases stays below it if its file is within MaxFileBytes.
	maxExpandedBytes = 4 << 20
	// separatorBytes is the size that a node has in addition to its text.
	separatorBytes = 2
	// maxMappingKeys is above the number of keys that any section takes. Decoding a mapping is quadratic in its keys.
	maxMappingKeys = 100
)

// measureNode returns the size of node with aliases expanded, or an error if reading node would take much more work than
// the file's size suggests. It visits each node once. anchorSizes holds the sizes of the anchored nodes that have been
// measured so far, so the anchor of an alias is absent only if the anchor encloses the alias.
func measureNode(path string, node *yaml.Node, anchorSizes map[*yaml.Node]int) (int, error) {
	if node.Kind == yaml.AliasNode {
		size, measured := anchorSizes[node.Alias]
		if !measured {
			return 0, fmt.Errorf("%s:%d: the alias *%.80s is inside the value that it refers to", path, node.Line, node.Value)
		}
		return size, nil
	}
	if node.Kind == yaml.MappingNode && len(node.Content)/2 > maxMappingKeys {
		return 0, fmt.Errorf("%s:%d: this section has %d keys; the limit is %d", path, node.Line, len(node.Content)/2, maxMappingKeys)
	}
	size := len(node.Value) + separatorBytes
	for _, child := range node.Content {
		childSize, err := measureNode(path, child, anchorSizes)
		if err != nil {
			return 0, err
		}
		size += childSize
		if size > maxExpandedBytes {
			return 0, fmt.Errorf("%s:%d: with its aliases expanded the file is over %d MiB, which is the limit; "+
				"put values that all methods share at the top of the study", path, child.Line, maxExpandedBytes>>20)
		}
	}
	if node.Anchor != "" {
		anchorSizes[node] = size
	}
	return size, nil
}
