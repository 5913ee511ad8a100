package arrays

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/edsrzf/mmap-go"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/hdf5"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/zarr"
	"github.com/fieldcast/fieldcast/datasets/internal/mapped"
)

// A file may claim freeBytes of values, or maxExpansion times its own size if that is more.
// Fields compress by a factor of 1 to 20; a compression bomb reaches 1000.
const (
	freeBytes    = 256 << 20
	maxExpansion = 200
)

// A file may claim freeChunks, or a chunk for each of its bytes. Even absent ones take time to look for.
const freeChunks = 1 << 18

// maxRank bounds the axes of an array.
const maxRank = 32

// ErrUnknownFormat reports a file that starts like none of the formats.
var ErrUnknownFormat = errors.New("not a file of arrays")

// Attributes are the short notes that a file keeps about an array or a group.
type Attributes = map[string]hdf5.Attribute

// A File is a list of arrays.
type File struct {
	Format string
	Arrays []*Array
	Groups map[string]Attributes // by path; "" is the file itself

	// Unnamed says that the file has no names for its arrays, which are called u.
	Unnamed bool

	release func() error
}

// Open reads the headers of a file, or of a folder that is a Zarr store. The contents tell the format, not the name.
func Open(path string) (*File, error) {
	stamp, err := Stat(path)
	if err != nil {
		return nil, err
	}
	var file *File
	if store := os.DirFS(path); zarr.IsStore(store) {
		file, err = listZarr(store)
	} else {
		file, err = openFile(path)
	}
	if err != nil {
		return nil, err
	}
	if err := file.check(stamp.size); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func openFile(path string) (*File, error) {
	data, err := mapFile(path)
	if err != nil {
		return nil, err
	}
	if isHDF5(data) {
		matlab := bytes.HasPrefix(data, []byte("MATLAB"))
		if err := data.Unmap(); err != nil {
			return nil, err
		}
		return openHDF5(path, matlab)
	}
	file, err := parse(data)
	if err != nil {
		return nil, errors.Join(err, data.Unmap())
	}
	file.release = data.Unmap
	return file, nil
}

// A Stamp changes when a file is written to.
type Stamp struct {
	size     int
	modified int64 // in nanoseconds since 1970
}

// Stat returns the stamp of a file, or of all the files of a Zarr store.
func Stat(path string) (stamp Stamp, err error) {
	add := func(info fs.FileInfo, err error) error {
		if err == nil {
			stamp = Stamp{stamp.size + int(info.Size()), max(stamp.modified, info.ModTime().UnixNano())}
		}
		return err
	}
	if store := os.DirFS(path); zarr.IsStore(store) {
		err = fs.WalkDir(store, ".", func(name string, _ fs.DirEntry, err error) error { return cmp.Or(err, add(fs.Stat(store, name))) })
	} else {
		err = add(os.Stat(path))
	}
	return stamp, err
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

// sortByName puts the arrays in the order in which HDF5 lists them.
func (f *File) sortByName() {
	slices.SortStableFunc(f.Arrays, func(a, b *Array) int { return strings.Compare(a.Name, b.Name) })
}

func mapFile(path string) (mmap.MMap, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("this is a folder, and no Zarr store: name a file, or several with a pattern such as '%s'", filepath.Join(path, "*.h5"))
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file: save the data to a file first")
	case info.Size() == 0:
		return nil, errors.New("the file is empty: copy or save it again")
	}
	return mapped.File(path)
}

// gribStart matches the start of a GRIB message of edition 1 or 2, which may follow a bulletin's heading.
var gribStart = regexp.MustCompile(`(?s)GRIB.{1,3}[\x01\x02]`)

var errGRIB = errors.New("GRIB is not read; with cfgrib installed, convert it with " +
	"`python -c \"import xarray; xarray.open_dataset('in.grib', engine='cfgrib').to_netcdf('out.nc')\"`")

// parse reads every format but HDF5 and Zarr.
func parse(data []byte) (*File, error) {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case starts("\x93NUMPY"):
		return parseNPY(data)
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return parseZip(data)
	case starts("MATLAB"):
		return parseMAT(data)
	case starts("CDF\x01"), starts("CDF\x02"), starts("CDF\x05"):
		return parseNetCDF3(data)
	case starts("\x80\x02\x8a\x0a"):
		return nil, errOldTorch
	case starts("\x1f\x8b"):
		return nil, errors.New("the file is compressed with gzip: unpack it with `gunzip`")
	case len(data) > 8 && data[7] == 0 && data[8] == '{':
		return parseSafetensors(data)
	case gribStart.Match(data[:min(len(data), 128)]):
		return nil, errGRIB
	}
	return nil, ErrUnknownFormat
}

// check refuses a file of the given size whose headers claim more than it can plausibly hold.
func (f *File) check(size int) error {
	claimed, chunks := 0.0, 0.0 // an int could overflow
	for _, a := range f.Arrays {
		values := float64(a.element.size)
		for i, n := range a.stored {
			if a.chunk != nil {
				n = max(n, a.chunk[i])
			}
			values *= float64(max(n, 1))
		}
		claimed, chunks = claimed+values, chunks+a.chunks()
	}
	if claimed > max(freeBytes, maxExpansion*float64(size)) {
		return fmt.Errorf("its headers claim %.3g GB of values in %d bytes, past the limit of %d to 1: "+
			"if the file is sound, save it without compression", claimed/1e9, size, maxExpansion)
	}
	if chunks > float64(max(freeChunks, size)) {
		return fmt.Errorf("its headers claim %.3g chunks in %d bytes: if the file is sound, save it in larger chunks", chunks, size)
	}
	return nil
}

// chunks returns about how many chunks reading the array would look for.
func (a *Array) chunks() float64 {
	if a.chunk == nil || !a.Numeric() {
		return 0
	}
	count := 1.0
	for axis, n := range a.stored {
		count *= math.Ceil(float64(n) / float64(max(1, a.chunk[axis])))
	}
	return count
}

// damaged describes a file that breaks its format.
func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged or cut short (%w): copy or save it again", fmt.Errorf(format, args...))
}
