package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

var (
	// hubReference matches hf:OWNER/REPO[@REVISION][/FILE].
	hubReference  = regexp.MustCompile(`^hf:([\w.-]+/[\w.-]+)(?:@([\w.-]+))?(?:/(.+))?$`)
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// HubFile identifies a file on the Hugging Face hub.
type HubFile struct {
	Repository, Revision, Name string
	// SHA256 is the file's digest if it is one of the default weights, and otherwise "".
	SHA256 string
}

func (f HubFile) String() string { return fmt.Sprintf("hf:%s@%s/%s", f.Repository, f.Revision, f.Name) }

// listDefaultWeights returns the pinned files that the pretrained metrics use by default.
func listDefaultWeights() []HubFile {
	const name = "model.safetensors"
	return []HubFile{
		{"timm/resnet18.tv_in1k", "bbd144b3e5565108aad885f145491d11bc6ce807", name,
			"694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81"},
		{"timm/resnet34.tv_in1k", "1b7b21cca82ff974d341713f777bf740c2db38c4", name,
			"0bb82595a564991a9d424708b33f5d843f5aaed7f6c0886ff10849ff97022235"},
		{"timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef", name,
			"773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"},
		{"timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f", name,
			"57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8"},
	}
}

// parseHubFile parses a value that matches hubReference, and fills in the default revision and file name.
func parseHubFile(reference string) (_ HubFile, ok bool) {
	parts := hubReference.FindStringSubmatch(reference)
	if parts == nil {
		return HubFile{}, false
	}
	return HubFile{Repository: parts[1], Revision: cmp.Or(parts[2], "main"), Name: cmp.Or(parts[3], "model.safetensors")}, true
}

// ParseHubReference parses hf:OWNER/REPO[@REVISION][/FILE]. For the default weights, main means the pinned revision.
func ParseHubReference(reference string) (_ HubFile, ok bool) {
	file, ok := parseHubFile(reference)
	for _, pinned := range listDefaultWeights() {
		if file.Repository == pinned.Repository && file.Name == pinned.Name && file.Revision == "main" {
			return pinned, true
		}
	}
	return file, ok
}

// IsCommitReference reports whether reference names a hub file by a full commit hash. Such a name identifies the file's
// contents, so it goes into a step's key as it is. Any other reference is replaced by the file's digest.
func IsCommitReference(reference string) bool {
	file, _ := parseHubFile(reference)
	return commitPattern.MatchString(file.Revision)
}

// LookupDefaultWeights returns the default weights whose SHA-256 is digest.
func LookupDefaultWeights(digest string) (_ HubFile, ok bool) {
	files := listDefaultWeights()
	index := slices.IndexFunc(files, func(file HubFile) bool { return file.SHA256 == digest })
	if index < 0 {
		return HubFile{}, false
	}
	return files[index], true
}

// IsDownloadable reports whether workers download the input file with the digest when the store lacks it.
func IsDownloadable(digest string) bool {
	_, isDataset := LookupPublishedFile(digest)
	_, isWeights := LookupDefaultWeights(digest)
	return isDataset || isWeights
}
