package catalog

import (
	"regexp"
	"strings"

	"github.com/isosweep/isosweep/config/param"
)

// TrialReference matches a trial ID, which is a prefix of the trial's key.
var TrialReference = regexp.MustCompile(`^[0-9a-f]{6,64}$`)

// tagPattern allows only lower case, since a tag is a file name and some file systems ignore case.
var tagPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,79}$`)

// IsTag reports whether name is valid as a tag.
func IsTag(name string) bool { return isTagOrID(name) && !TrialReference.MatchString(name) }

func isTagOrID(value string) bool {
	return tagPattern.MatchString(value) && !strings.HasSuffix(value, ".safetensors")
}

// newStoredModelDomain accepts a tag, an ID or a path.
func newStoredModelDomain() param.Domain {
	domain := param.PathOr("a tag, the ID of a finished trial or a feature network, or the model.safetensors of an export", nil)
	domain.IsPath = func(value string) bool { return !isTagOrID(value) }
	return domain
}
