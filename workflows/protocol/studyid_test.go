package protocol

import (
	"strings"
	"testing"
)

func TestStudyID_IsPrintableASCII(t *testing.T) {
	for name, expected := range map[string]string{
		"fashion 2.1_a+b-c":     "study/fashion 2.1_a+b-c",
		"données":               "study/donn~c3a9es",
		"donne\u0301es":         "study/donne~cc81es",
		"数据":                    "study/~e695b0~e68dae",
		strings.Repeat("я", 40): "study/" + strings.Repeat("~d18f", 40),
	} {
		if actual := StudyID(name); actual != expected {
			t.Errorf("StudyID(%q) = %q, expected %q", name, actual, expected)
		}
	}
}
