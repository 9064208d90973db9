package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/text/unicode/norm"
)

// imageListing holds the files under root, as relative slash-separated paths in natural order.
type imageListing struct {
	root               string
	images             []string        // PNG and JPEG files
	unsupportedImages  []string        // images in other formats
	ignoredEntries     []string        // hidden entries, other files, and directories that are empty or were already visited
	visitedDirectories map[string]bool // absolute paths of directories, with symbolic links resolved
}

// listImages lists root recursively, and warns of what it skips. It returns an error if there is no image.
func listImages(root string, warnings *warningList) (imageListing, error) {
	listing := imageListing{root: root, visitedDirectories: map[string]bool{}}
	if err := listing.walk(""); err != nil {
		return listing, err
	}
	var skipped []string
	if len(listing.unsupportedImages) > 0 {
		skipped = append(skipped, fmt.Sprintf("%s in formats that are not supported, which you can save as PNG (%s)",
			english.Plural(len(listing.unsupportedImages), "image", ""), formatNames(listing.unsupportedImages)))
	}
	if len(listing.ignoredEntries) > 0 {
		skipped = append(skipped, fmt.Sprintf("hidden, empty or non-image entries (%s)", formatNames(listing.ignoredEntries)))
	}
	if len(listing.images) == 0 {
		cause := strings.Join(append([]string{"the directory has no PNG or JPEG images"}, skipped...), "; it has ")
		return listing, errors.New(cause + ". For a table or an array, give the path of its file")
	}
	if len(skipped) > 0 {
		warnings.add("skipped %s", strings.Join(skipped, ", and "))
	}
	return listing, nil
}

// walk adds the entries under directory, which is relative to l.root. It follows symbolic links, and visits each
// directory once.
func (l *imageListing) walk(directory string) error {
	target, err := filepath.Abs(filepath.Join(l.root, directory))
	if err == nil {
		target, err = filepath.EvalSymlinks(target)
	}
	if err != nil {
		return err
	}
	if l.visitedDirectories[target] {
		l.ignoredEntries = append(l.ignoredEntries, directory+"/")
		return nil
	}
	l.visitedDirectories[target] = true
	entries, err := os.ReadDir(target)
	if err != nil {
		return err
	}
	if len(entries) == 0 && directory != "" {
		l.ignoredEntries = append(l.ignoredEntries, directory+"/")
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int {
		return compareNatural(norm.NFC.String(a.Name()), norm.NFC.String(b.Name()))
	})
	for _, entry := range entries {
		name := path.Join(directory, entry.Name())
		mode := entry.Type()
		if mode&fs.ModeSymlink != 0 {
			mode = 0 // so that a broken link to an image fails when it is opened
			if info, err := os.Stat(filepath.Join(l.root, name)); err == nil {
				mode = info.Mode()
			}
		}
		extension := getExtension(name)
		switch {
		case strings.HasPrefix(entry.Name(), "."), entry.Name() == "__MACOSX", entry.Name() == "@eaDir":
			l.ignoredEntries = append(l.ignoredEntries, name)
		case mode.IsDir():
			if err := l.walk(name); err != nil {
				return err
			}
		case mode.IsRegular() && slices.Contains(imageExtensions, extension):
			l.images = append(l.images, name)
		case slices.Contains(unsupportedImageExtensions, extension):
			l.unsupportedImages = append(l.unsupportedImages, name)
		default:
			l.ignoredEntries = append(l.ignoredEntries, name)
		}
	}
	return nil
}

var unsupportedImageExtensions = []string{
	".tif", ".tiff", ".bmp", ".gif", ".webp", ".heic", ".heif", ".avif", ".jxl", ".jp2", ".pgm", ".ppm", ".dcm", ".svg",
}

// compareNatural compares runs of digits by their value, so that 2.png comes before 10.png.
func compareNatural(a, b string) int {
	const digits = "0123456789"
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		order := 0
		if len(restA) < len(a) && len(restB) < len(b) {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
			a = restA
			b = restB
		} else {
			order = cmp.Compare(a[0], b[0])
			a = a[1:]
			b = b[1:]
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

// getClassName returns the directory at depth level in the relative path image, or "" if there is none.
// A level of 0 is treated as 1.
func getClassName(image string, level int) string {
	parts := strings.Split(image, "/")
	level = max(level, 1)
	if len(parts) <= level {
		return ""
	}
	return norm.NFC.String(parts[level-1])
}

// findClasses returns the directories at options.ClassLevel that hold images, or nil if there are none. A layout that
// does not define classes is an error, or with options.IsSecondaryInput a warning and nil.
func (l imageListing) findClasses(options Options, warnings *warningList) ([]string, error) {
	var classes, unclassified []string
	seen := map[string]bool{}
	for _, image := range l.images {
		class := getClassName(image, options.ClassLevel)
		if class == "" {
			unclassified = append(unclassified, image)
		} else if !seen[class] {
			classes = append(classes, class)
			seen[class] = true
		}
	}
	var cause, advice string
	directories := groupByTopDirectory(l.images)
	switch {
	case options.ClassLevel == 0 && mayBeSplits(directories):
		cause, advice = describeSplits(l.root, directories, options)
	case len(classes) > 0 && len(unclassified) > 0:
		cause = fmt.Sprintf("there are images (%s) beside the class directories (%s)",
			formatNames(unclassified), formatNames(classes))
		advice = "move them into a class or out of the directory"
	case len(classes) == 1 && !options.IsSecondaryInput:
		warnings.add("all images are under %s, and so in one class; if that directory holds the data, give its path",
			quoteTruncated(classes[0]))
	}
	switch {
	case cause == "":
		return classes, nil
	case options.IsSecondaryInput:
		warnings.add("%s, so the images have no labels", cause)
		return nil, nil
	}
	return nil, errors.New(cause + "; " + advice)
}
