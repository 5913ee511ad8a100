// Package hdf5 reads numeric datasets through the HDF Group's libhdf5, version 1.10 or later.
//
// The library is loaded on first use, so programs build without cgo and run without it until they
// meet an HDF5 file. The environment variable FIELDCAST_HDF5 names a library to use instead of that
// of the active conda environment, or the system's. The LZF filter of h5py is built in.
package hdf5
