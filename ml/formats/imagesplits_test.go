package formats

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// writeImageTree saves an image in each of the space-separated directories, and returns their root.
func writeImageTree(t *testing.T, directories string) string {
	files := map[string]string{}
	for directory := range strings.FieldsSeq(directories) {
		files[directory+"/1.png"] = encodeGreyPNG(t, 2, 2, 0)
	}
	return writeTempDirectory(t, files)
}

func TestFindSplits_AssignsRoles(t *testing.T) {
	for directories, expected := range map[string]Splits{
		"training_set/ant training_set/bee test_set/ant test_set/bee": {Train: "training_set", Test: "test_set"},
		"Train/a Train/b valid/a valid/b test/a":                      {Train: "Train", Validation: "valid", Test: "test"},
		"d/train2017 d/val2017":                                       {Train: "d/train2017", Test: "d/val2017"},
		"seg_train/seg_train/a seg_train/seg_train/b segTest/x/a":     {Train: "seg_train/seg_train", Test: "segTest/x"},
		"train/a train/b":                       {Train: "train"},
		"bus car train":                         {Train: "."},
		"ant/train ant/test bee/train bee/test": {Train: "."},
		"ant/images bee/images":                 {Train: "."},
		"ant/day1 ant/day2 bee/day3 bee/day4":   {Train: "."},
	} {
		root := writeImageTree(t, directories)
		for _, path := range []*string{&expected.Train, &expected.Validation, &expected.Test} {
			if *path != "" {
				*path = filepath.Join(root, *path)
			}
		}
		actual, err := FindSplits(root, Options{})
		assert.NoError(t, err, directories)
		assert.Equal(t, expected, actual, directories)
	}
}

func TestFindSplits_RejectsUnknownRoles(t *testing.T) {
	root := writeImageTree(t, "apprendre/ant apprendre/bee essai/ant essai/bee")
	expected := []string{`"apprendre", "essai" may be splits or classes`, "`test: ", "`class_level: 1`", "`class_level: 2`"}
	_, err := FindSplits(root, Options{})
	requireErrorContainsAll(t, err, expected...)
	_, err = readAll(root, Options{})
	requireErrorContainsAll(t, err, expected...)
	assert.Equal(t, []string{"apprendre", "apprendre", "essai", "essai"}, mustRead(t, root, Options{ClassLevel: 1}).Labels)
	assert.Equal(t, []string{"ant", "bee", "ant", "bee"}, mustRead(t, root, Options{ClassLevel: 2}).Labels)
	_, err = FindSplits(writeImageTree(t, "train/a train/b test/a test/b extra/a extra/b"), Options{})
	requireErrorContainsAll(t, err, "may be splits")
}
