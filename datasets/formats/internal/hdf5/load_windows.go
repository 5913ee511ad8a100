package hdf5

import "syscall"

var libraryNames = []string{"hdf5.dll"}

const installCommand = "`conda install -c conda-forge hdf5`"

func openLibrary(name string) (uintptr, error) {
	library, err := syscall.LoadLibrary(name)
	return uintptr(library), err
}

func findSymbol(library uintptr, name string) (uintptr, error) {
	return syscall.GetProcAddress(syscall.Handle(library), name)
}
