package build

import (
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A test binary has no commit, like one that is built in a container.
func TestVersion_IdentifiesBuildWithoutCommit(t *testing.T) {
	buildID, err := exec.Command("go", "tool", "buildid", os.Args[0]).Output()
	require.NoError(t, err)
	contentID := path.Base(string(buildID)) // The last of the four parts that slashes separate.
	expected := "(devel)." + contentID[:10] + " go"
	assert.True(t, strings.HasPrefix(GetVersion(), expected), "%q lacks the prefix %q", GetVersion(), expected)
}
