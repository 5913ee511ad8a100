package hdf5

import (
	"errors"
	"syscall"
)

var libraryNames = []string{"hdf5.dll"}

// condaLibrary is the library's path in a conda environment.
const condaLibrary = `Library\bin\hdf5.dll`

// isAbsent reports whether loading failed for want of the library, or of one that it needs.
func isAbsent(_ string, err error) bool {
	const moduleNotFound = syscall.Errno(126)
	return errors.Is(err, moduleNotFound)
}

const installCommand = "`conda install -c conda-forge hdf5`"

func openLibrary(name string) (uintptr, error) {
	library, err := syscall.LoadLibrary(name)
	return uintptr(library), err
}

func findSymbol(library uintptr, name string) (uintptr, error) {
	return syscall.GetProcAddress(syscall.Handle(library), name)
}
