// Package arrays opens a file as a list of named arrays, whatever its format: .npy, .npz,
// safetensors, MAT v5, NetCDF-3, Zarr, PyTorch, or HDF5, which NetCDF-4 and MAT v7.3 are.
//
// Opening reads headers alone. Values are read a block at a time, so an array may be larger than
// memory. Shapes are those that the file's author saw, also where the file is column-major.
package arrays
