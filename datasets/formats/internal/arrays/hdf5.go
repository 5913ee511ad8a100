package arrays

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/hdf5"
)

// isHDF5 looks for the signature, which may follow a block of 512, 1024, ... bytes.
func isHDF5(data []byte) bool {
	const signature = "\x89HDF\r\n\x1a\n"
	for at := 0; at+len(signature) <= len(data); at = max(512, 2*at) {
		if string(data[at:at+len(signature)]) == signature {
			return true
		}
	}
	return false
}

func openHDF5(path string, matlab bool) (*File, error) {
	h, err := hdf5.Open(path)
	if err != nil {
		return nil, err
	}
	file := &File{Format: "HDF5", Groups: map[string]Attributes{}, release: h.Close}
	netCDF := slices.ContainsFunc(h.Objects, func(object hdf5.Object) bool {
		return object.Attributes["_NCProperties"].Text != nil || object.Attributes["_Netcdf4Dimid"].Numbers != nil
	})
	switch {
	case matlab:
		file.Format = "MAT v7.3"
	case netCDF:
		file.Format = "NetCDF-4"
	}
	for _, object := range h.Objects {
		switch {
		case object.Dataset == nil:
			file.Groups[object.Name] = object.Attributes
		case strings.HasPrefix(object.Attributes["NAME"].String(), "This is a netCDF dimension but not"):
		case matlab && strings.HasPrefix(object.Name, "#"): // the contents of cells and objects
		default:
			a := datasetArray(h, object, matlab)
			if netCDF {
				a.assumeNetCDFFill()
			}
			file.Arrays = append(file.Arrays, a)
		}
	}
	return file, nil
}

func datasetArray(h *hdf5.File, object hdf5.Object, columnMajor bool) *Array {
	d := object.Dataset
	shape := slices.Clone(d.Shape)
	if columnMajor {
		slices.Reverse(shape)
	}
	a := newArray(object.Name, element{name: d.Type, size: d.Size}, shape, columnMajor)
	a.Attributes, a.Target, a.chunk = object.Attributes, object.Target, d.Chunk
	for _, key := range []string{"DIMENSION_LABELS", "DIMENSION_LIST"} {
		if names := object.Attributes[key].Text; len(names) == len(shape) {
			a.Dims = names
		}
	}
	if d.Numeric {
		a.open = func() (boxReader, error) {
			return func(start, count []int, values []float64) error {
				return h.Read(cmp.Or(object.Target, object.Name), start, count, values)
			}, nil
		}
	} else {
		a.element.size = 0 // never read, so it claims nothing
	}
	return a
}
