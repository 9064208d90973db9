package formats

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// arrayFile is an open .npy or .npz file. A .npy file has one member, whose name is "".
type arrayFile struct {
	*os.File
	members []arrayMember
}

// arrayMember is one array in an arrayFile.
type arrayMember struct {
	npyHeader
	name         string
	sizeBytes    int64 // in bytes, including the header
	open         func() (io.ReadCloser, error)
	uncompressed *io.SectionReader // random access to the member's bytes; nil if they are compressed
	// isSparse is true for the dense view of a sparse matrix. err is set if that matrix cannot be read.
	isSparse bool
	err      error
}

func openArrayFile(path string, format fileFormat) (*arrayFile, error) {
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	f := &arrayFile{File: file}
	if err := f.listMembers(format); err != nil {
		file.Close()
		return nil, err
	}
	return f, nil
}

// listMembers fills f.members from the headers of the arrays, without reading their elements.
func (f *arrayFile) listMembers(format fileFormat) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if format == npyFormat {
		open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(f, 0, info.Size())), nil }
		return f.addMember(arrayMember{sizeBytes: info.Size(), open: open, uncompressed: io.NewSectionReader(f, 0, info.Size())})
	}
	archive, err := zip.NewReader(f, info.Size())
	if err != nil {
		return wrapReadError(err)
	}
	for _, entry := range archive.File {
		name, isArray := strings.CutSuffix(entry.Name, ".npy")
		if !isArray || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		const maxDeflateRatio = 1040 // above the highest compression ratio of deflate
		if float64(entry.UncompressedSize64) > maxDeflateRatio*float64(info.Size()) {
			return wrapReadError(zip.ErrFormat)
		}
		member := arrayMember{name: name, sizeBytes: int64(entry.UncompressedSize64), open: entry.Open}
		if offset, err := entry.DataOffset(); err == nil && entry.Method == zip.Store {
			member.uncompressed = io.NewSectionReader(f, offset, member.sizeBytes)
		}
		if err := f.addMember(member); err != nil {
			return member.wrapError(err)
		}
	}
	if len(f.members) == 0 {
		return errors.New("the archive holds no arrays; save them with numpy.savez")
	}
	f.members = mergeSparseComponents(f.members)
	return nil
}

func (f *arrayFile) addMember(member arrayMember) error {
	r, err := member.open()
	if err != nil {
		return wrapReadError(err)
	}
	defer r.Close()
	member.npyHeader, err = readNPYHeader(r)
	f.members = append(f.members, member)
	return err
}

// wrapError adds the member's name to an error.
func (m arrayMember) wrapError(err error) error {
	if err == nil || m.name == "" {
		return err
	}
	return fmt.Errorf("array %s: %w", quoteTruncated(m.name), err)
}

// selectMember returns the member that options.Array names. Without that option it returns the only member, or else the
// only one for which isSuitable is true.
func (f *arrayFile) selectMember(options Options, isSuitable func(arrayMember) bool, warnings *warningList) (arrayMember, error) {
	if f.members[0].name == "" {
		return f.members[0], nil
	}
	var names []string
	for _, member := range f.members {
		names = append(names, member.name)
	}
	if options.Array != "" {
		i, err := newNameIndex(names).findRequired("array", strings.TrimSuffix(options.Array, ".npy"), options)
		if err != nil {
			return arrayMember{}, err
		}
		return f.members[i], nil
	}
	if len(f.members) == 1 {
		return f.members[0], nil
	}
	suitable := slices.DeleteFunc(slices.Clone(f.members), func(member arrayMember) bool { return !isSuitable(member) })
	if len(suitable) != 1 {
		example := append(suitable, f.members...)[0].name
		return arrayMember{}, fmt.Errorf("the file holds the arrays %s; choose one, as with %s",
			formatNames(names), options.FormatSetting("array", example))
	}
	warnings.add("of the arrays %s, %s is read; %s chooses another",
		formatNames(names), quoteTruncated(suitable[0].name), options.FormatSetting("array", "NAME"))
	return suitable[0], nil
}

// validate returns the member's element type. It returns an error if the type is unsupported, the array is a scalar or
// empty, or the file has fewer bytes than the shape needs.
func (m arrayMember) validate(warnings *warningList) (dtype, error) {
	if m.err != nil {
		return dtype{}, m.err
	}
	elementType, err := parseDtype(m.descr)
	if err != nil {
		return elementType, err
	}
	expectedBytes := multiplySizes(m.dims...) * float64(elementType.size)
	actualBytes := float64(m.sizeBytes - m.dataOffset)
	switch {
	case len(m.dims) == 0:
		return elementType, errors.New("the array is a single value; save one row for each sample")
	case slices.Contains(m.dims, 0):
		return elementType, fmt.Errorf("the array is empty: its shape is %s", formatDims(m.dims))
	case expectedBytes > actualBytes || math.IsInf(expectedBytes, 0):
		return elementType, fmt.Errorf("the file is truncated: a shape of %s needs %s bytes, and there are %s; "+
			"copy or save it again", formatDims(m.dims), formatCount(expectedBytes), formatCount(actualBytes))
	case expectedBytes < actualBytes:
		warnings.add("the %s bytes after the array are not read; several calls of numpy.save on one file leave such bytes",
			formatCount(actualBytes-expectedBytes))
	}
	return elementType, nil
}
