// Package build describes this binary and the processor that it runs on.
package build

import (
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"
)

// GetVersion identifies the source and the toolchain, with its experiments. Where no commit identifies the source, as in a
// container's build or a modified checkout, it adds a digest of the executable.
func GetVersion() string { return getSourceVersion() + " " + runtime.Version() }

var getSourceVersion = sync.OnceValue(func() string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	if version == "(devel)" || strings.HasSuffix(version, "+dirty") {
		version += "." + readContentID()
	}
	return version
})

// buildIDPattern matches the build ID that Go's linker writes near the start of an executable. Its fourth part is a
// digest of the executable's contents.
var buildIDPattern = regexp.MustCompile(`(?:[\w-]{20}/){3}([\w-]{10})`)

// readContentID returns 10 characters of the executable's digest, without reading all of its 200 MB.
func readContentID() string {
	path, _ := os.Executable() // Open reports a failure.
	file, err := os.Open(path)
	if err != nil {
		return "unknown"
	}
	defer file.Close()
	header, _ := io.ReadAll(io.LimitReader(file, 32<<10))
	if match := buildIDPattern.FindSubmatch(header); match != nil {
		return string(match[1])
	}
	return "unknown"
}

// GetCPUClass names the class of processor, which determines the kernels that GoMLX uses and so how results are rounded.
func GetCPUClass() string {
	switch {
	case !SIMD:
	case cpu.X86.HasAVX512:
		return runtime.GOARCH + " AVX-512"
	case cpu.X86.HasAVX2:
		return runtime.GOARCH + " AVX2"
	}
	return runtime.GOARCH
}
