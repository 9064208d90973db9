//go:build crosscheck

package linear

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// TestAgainstScikitLearn reads the output of write_crosscheck in scripts/reference_linear.py.
func TestAgainstScikitLearn(t *testing.T) {
	file, err := os.ReadFile(filepath.Join(os.Getenv("CROSSCHECK_DIR"), "linear.json"))
	if err != nil {
		t.Fatalf("there are no references; run make crosscheck: %v", err)
	}
	var r references
	if err := json.Unmarshal(file, &r); err != nil {
		t.Fatal(err)
	}
	r.compare(t, 1e-4)
}
