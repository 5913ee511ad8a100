// Package formats reads trajectories from the files that researchers keep them in, and writes them out.
//
// [Load] reads .npy, .npz, safetensors, PyTorch, MAT, HDF5, NetCDF, Zarr and CSV. It knows the layouts of
// PDEBench, PDEArena, The Well, the FNO paper and xarray, and otherwise works out the axes from the
// lengths of the coordinates. Where several readings fit, its error has the method
// Candidates() []string, which lists them.
//
// What a file states of units, dates and coordinates is kept in the set's [datasets.Layout], and
// [Write] saves results in those terms.
//
// The axes of an array are written as letters, from the first to the last:
//
//	N        trajectory
//	T        time
//	X, Y, Z  the directions of a grid
//	P        scattered point
//	C        channel
package formats
