package formats

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The roles of a directory or an array: which split of a dataset it holds. FindSplitRole returns them.
const (
	TrainRole      = "train"
	ValidationRole = "validation"
	TestRole       = "test"
)

var (
	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// rolePattern has one capturing group for each role: train, validation and test.
	rolePattern = regexp.MustCompile(`^[xy]?(?:(train|training)|(val|valid|validate|validation|dev|eval|evaluation)|` +
		`(test|testing|holdout))(?:set|data|images)?$`)
)

// FindSplitRole returns the split that a word in the name of a directory or an array refers to, or "".
func FindSplitRole(name string) string {
	for _, word := range wordPattern.FindAllString(name, -1) {
		groups := rolePattern.FindStringSubmatch(strings.ToLower(word))
		for i, role := range []string{TrainRole, ValidationRole, TestRole} {
			if groups != nil && groups[i+1] != "" {
				return role
			}
		}
	}
	return ""
}

// Splits holds the paths of the image directories for each split. Validation and Test may be empty.
type Splits struct{ Train, Validation, Test string }

// FindSplits returns the split directories under root. If root is not divided into splits, only Train is set: to root,
// or to the directory within it that holds all the classes. It returns an error if the structure suggests splits and
// their names do not give each a role. A validation directory serves as Test if there is no test directory.
func FindSplits(root string, options Options) (Splits, error) {
	info, err := os.Stat(root)
	if err != nil || !info.IsDir() || options.ClassLevel != 0 || len(listTenXMatrices(root)) > 0 {
		return Splits{Train: root}, nil // Open reports a path that cannot be read.
	}
	listing, err := listImages(root, new(warningList))
	if err != nil {
		return Splits{}, wrapWithPath(root, err)
	}
	base, images := unwrapDirectory(root, listing.images)
	directories := groupByTopDirectory(images)
	if !mayBeSplits(directories) {
		return Splits{Train: base}, nil
	}
	splits, assigned := assignRoles(base, directories)
	if !assigned {
		cause, advice := describeSplits(base, directories, options)
		return Splits{}, wrapWithPath(base, errors.New(cause+"; "+advice))
	}
	return splits, nil
}

// imageDirectory is a directory with the relative paths of the images at any depth under it.
type imageDirectory struct {
	name   string
	images []string
}

// groupByTopDirectory groups the ordered paths in images by their first element. It omits paths without a directory.
func groupByTopDirectory(images []string) (directories []imageDirectory) {
	for _, image := range images {
		name, rest, isNested := strings.Cut(image, "/")
		if !isNested {
			continue
		}
		if len(directories) == 0 || directories[len(directories)-1].name != name {
			directories = append(directories, imageDirectory{name: name})
		}
		last := &directories[len(directories)-1]
		last.images = append(last.images, rest)
	}
	return directories
}

// unwrapDirectory descends from root while all images are under one subdirectory that is not a class, as after
// extracting an archive. It returns the directory reached, and the paths of the images relative to that.
func unwrapDirectory(root string, images []string) (string, []string) {
	for {
		directories := groupByTopDirectory(images)
		if len(directories) != 1 || len(directories[0].images) < len(images) {
			return root, images
		}
		only := directories[0]
		if FindSplitRole(only.name) == "" && len(groupByTopDirectory(only.images)) == 0 {
			return root, images
		}
		root = filepath.Join(root, only.name)
		images = only.images
	}
}

func listDirectoryNames(directories []imageDirectory) (names []string) {
	for _, directory := range directories {
		names = append(names, directory.name)
	}
	return names
}

// listSubdirectories returns the names of the directories that would be the classes if d were a split.
func (d imageDirectory) listSubdirectories() []string {
	_, images := unwrapDirectory("", d.images)
	return listDirectoryNames(groupByTopDirectory(images))
}

// mayBeSplits reports whether directories may be splits instead of classes: by their names, or because at least half of
// them have two subdirectories whose names recur in another. Recurring names of splits, as in cat/train, do not count.
func mayBeSplits(directories []imageDirectory) bool {
	if areSplitNames(listDirectoryNames(directories)) {
		return true
	}
	subdirectories := make([][]string, len(directories))
	occurrences := map[string]int{}
	for i, d := range directories {
		subdirectories[i] = d.listSubdirectories()
		for _, name := range subdirectories[i] {
			occurrences[name]++
		}
	}
	matchCount := 0
	for _, names := range subdirectories {
		shared := slices.DeleteFunc(names, func(name string) bool { return occurrences[name] < 2 })
		if len(shared) >= 2 && !areSplitNames(shared) {
			matchCount++
		}
	}
	return matchCount >= 2 && 2*matchCount >= len(directories)
}

// areSplitNames reports whether at least half of the names refer to splits, among them a training and a held-out one.
func areSplitNames(names []string) bool {
	counts := map[string]int{}
	for _, name := range names {
		counts[FindSplitRole(name)]++
	}
	return counts[TrainRole] > 0 && counts[ValidationRole]+counts[TestRole] > 0 && 2*counts[""] <= len(names)
}

// assignRoles returns the splits under root, and whether the names give every directory a role of its own.
func assignRoles(root string, directories []imageDirectory) (Splits, bool) {
	paths := map[string]string{}
	for _, d := range directories {
		role := FindSplitRole(d.name)
		if role == "" || paths[role] != "" {
			return Splits{}, false
		}
		paths[role], _ = unwrapDirectory(filepath.Join(root, d.name), d.images)
	}
	splits := Splits{Train: paths[TrainRole], Validation: paths[ValidationRole], Test: paths[TestRole]}
	if splits.Test == "" {
		splits.Validation, splits.Test = "", splits.Validation
	}
	return splits, splits.Train != ""
}

// describeSplits returns the two parts of the error for directories that may be splits.
func describeSplits(root string, directories []imageDirectory, options Options) (cause, advice string) {
	names := listDirectoryNames(directories)
	splits, assigned := assignRoles(root, directories)
	if assigned {
		advice = fmt.Sprintf("give %s as the data, with %s", splits.Train, options.FormatSetting("test", splits.Test))
		if splits.Validation != "" {
			advice += " and " + options.FormatSetting("validation", splits.Validation)
		}
		return fmt.Sprintf("the subdirectories %s are splits, not classes", formatNames(names)), advice
	}
	example := filepath.Join(root, "NAME")
	return fmt.Sprintf("the subdirectories %s may be splits or classes", formatNames(names)),
		fmt.Sprintf("if they are splits, give the training one as the data, with %s and optionally %s. "+
			"Otherwise set %s if they are the classes, or %s if their subdirectories are",
			options.FormatSetting("test", example), options.FormatSetting("validation", example),
			options.FormatSetting("class_level", "1"), options.FormatSetting("class_level", "2"))
}
