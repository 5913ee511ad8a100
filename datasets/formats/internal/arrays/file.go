package arrays

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/edsrzf/mmap-go"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/hdf5"
	"github.com/fieldcast/fieldcast/datasets/internal/mapped"
)

// A file may claim freeBytes of values, or maxExpansion times its own size if that is more.
// Fields compress by a factor of 1 to 20; a compression bomb reaches 1000.
const (
	freeBytes    = 256 << 20
	maxExpansion = 200
)

// ErrUnknownFormat reports a file that starts like none of the formats.
var ErrUnknownFormat = errors.New("not an .npy, .npz, safetensors, MAT, HDF5 or NetCDF-4 file")

// Attributes are the short notes that a file keeps about an array or a group.
type Attributes = map[string]hdf5.Attribute

// A File is a list of arrays.
type File struct {
	Format string
	Arrays []*Array
	Groups map[string]Attributes // by path; "" is the file itself

	release func() error
}

// Open reads the headers of a file. Its contents tell the format, not its name.
func Open(path string) (*File, error) {
	data, err := mapFile(path)
	if err != nil {
		return nil, err
	}
	size := len(data)
	var file *File
	if isHDF5(data) {
		matlab := bytes.HasPrefix(data, []byte("MATLAB"))
		if err := data.Unmap(); err != nil {
			return nil, err
		}
		if file, err = openHDF5(path, matlab); err != nil {
			return nil, err
		}
	} else {
		if file, err = parse(data); err != nil {
			return nil, errors.Join(err, data.Unmap())
		}
		file.release = data.Unmap
	}
	if err := file.check(size); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Close releases the file.
func (f *File) Close() error { return f.release() }

// Find returns the array of that name, or nil.
func (f *File) Find(name string) *Array {
	if i := slices.IndexFunc(f.Arrays, func(a *Array) bool { return a.Name == name }); i >= 0 {
		return f.Arrays[i]
	}
	return nil
}

func mapFile(path string) (mmap.MMap, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir() && strings.EqualFold(filepath.Ext(filepath.Clean(path)), ".zarr"):
		return nil, errZarr
	case info.IsDir():
		return nil, folderError(path)
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file: save the data to a file first")
	case info.Size() == 0:
		return nil, errors.New("the file is empty: copy or save it again")
	}
	return mapped.File(path)
}

// Formats that are named, with their conversions, but not read.
var (
	errNetCDF3 = errors.New("NetCDF-3 is not read; convert it with `nccopy -k nc4 in.nc out.nc`")
	errZarr    = errors.New("a Zarr store is not read; convert it with " +
		"`python -c \"import xarray; xarray.open_zarr('in.zarr').to_netcdf('out.nc')\"`")
	errTorch = errors.New("a PyTorch .pt file is not read; convert it with " +
		"`python -c \"import numpy, torch; d = torch.load('in.pt'); numpy.savez('out.npz', **(d if isinstance(d, dict) else {'u': d}))\"`")
)

func folderError(path string) error {
	for _, marker := range []string{".zgroup", ".zarray", "zarr.json"} {
		if _, err := os.Stat(filepath.Join(path, marker)); err == nil {
			return errZarr
		}
	}
	return fmt.Errorf("this is a folder: name a file, or several with a pattern such as '%s'", filepath.Join(path, "*.h5"))
}

// parse reads every format but HDF5.
func parse(data []byte) (*File, error) {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case starts("\x93NUMPY"):
		return parseNPY(data)
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return parseNPZ(data)
	case starts("MATLAB"):
		return parseMAT(data)
	case starts("CDF\x01"), starts("CDF\x02"), starts("CDF\x05"):
		return nil, errNetCDF3
	case starts("\x80\x02\x8a\x0a"):
		return nil, errTorch
	case starts("\x1f\x8b"):
		return nil, errors.New("the file is compressed with gzip: unpack it with `gunzip`")
	case len(data) > 8 && data[7] == 0 && data[8] == '{':
		return parseSafetensors(data)
	}
	return nil, ErrUnknownFormat
}

// check refuses a file of the given size whose headers claim more than it can plausibly hold.
func (f *File) check(size int) error {
	claimed := 0.0 // an int could overflow
	for _, a := range f.Arrays {
		values := float64(a.element.size)
		for i, n := range a.stored {
			if a.chunk != nil {
				n = max(n, a.chunk[i])
			}
			values *= float64(max(n, 1))
		}
		claimed += values
	}
	if claimed > max(freeBytes, maxExpansion*float64(size)) {
		return fmt.Errorf("its headers claim %.3g GB of values in %d bytes, past the limit of %d to 1: "+
			"if the file is sound, save it without compression", claimed/1e9, size, maxExpansion)
	}
	return nil
}

// damaged describes a file that breaks its format.
func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged or cut short (%w): copy or save it again", fmt.Errorf(format, args...))
}
