//go:build crosscheck

package manifold

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
)

// TestAgainstScikitLearn reads the output of write_crosscheck in scripts/reference_manifold.py.
func TestAgainstScikitLearn(t *testing.T) {
	var r reference
	if err := json.Unmarshal(testutil.Must(os.ReadFile(filepath.Join(os.Getenv("CROSSCHECK_DIR"), "manifold.json"))), &r); err != nil {
		t.Fatal(err)
	}
	r.compare(t, 1e-4)
}
