//go:build !windows

package hdf5

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"
)

// libraryNames lists what Debian, Homebrew and others call the library, newest first.
var libraryNames = []string{
	"libhdf5.so.320", "libhdf5_serial.so.320", "libhdf5.so.310", "libhdf5_serial.so.310",
	"libhdf5.so.200", "libhdf5.so.103", "libhdf5_serial.so.103", "libhdf5.so", "libhdf5_serial.so",
	"/opt/homebrew/lib/libhdf5.dylib", "/usr/local/lib/libhdf5.dylib",
}

// condaLibrary is the library's path in a conda environment.
var condaLibrary = cmp.Or(map[string]string{"darwin": "lib/libhdf5.dylib"}[runtime.GOOS], "lib/libhdf5.so")

// isAbsent reports whether dlopen failed for want of the library itself.
func isAbsent(name string, err error) bool {
	return strings.HasPrefix(err.Error(), name+": cannot open shared object file") || strings.Contains(err.Error(), name+"' (no such file)")
}

const installCommand = "`apt install libhdf5-103-1` (libhdf5-310 from Debian 13) or `brew install hdf5`"

func openLibrary(name string) (uintptr, error) { return purego.Dlopen(name, purego.RTLD_NOW) }

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }
