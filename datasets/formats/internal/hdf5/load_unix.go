//go:build !windows

package hdf5

import "github.com/ebitengine/purego"

// libraryNames lists what Debian, Homebrew and others call the library, newest first.
var libraryNames = []string{
	"libhdf5.so.320", "libhdf5_serial.so.320", "libhdf5.so.310", "libhdf5_serial.so.310",
	"libhdf5.so.200", "libhdf5.so.103", "libhdf5_serial.so.103", "libhdf5.so", "libhdf5_serial.so",
	"/opt/homebrew/lib/libhdf5.dylib", "/usr/local/lib/libhdf5.dylib",
}

const installCommand = "`apt install libhdf5-103-1` (libhdf5-310 from Debian 13) or `brew install hdf5`"

func openLibrary(name string) (uintptr, error) { return purego.Dlopen(name, purego.RTLD_NOW) }

func findSymbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }
