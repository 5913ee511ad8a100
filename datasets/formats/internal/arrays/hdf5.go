package arrays

import (
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/hdf5"
)

// netCDFFill is what NetCDF leaves in unwritten floats when a variable names no fill value.
const netCDFFill = 0x1.ep122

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
	_, netCDF := h.Objects[0].Attributes["_NCProperties"]
	switch {
	case matlab:
		file.Format = "MAT v7.3"
	case netCDF:
		file.Format = "NetCDF-4"
	}
	for _, object := range h.Objects {
		switch label := object.Attributes["NAME"].Text; {
		case object.Dataset == nil:
			file.Groups[object.Name] = object.Attributes
		case len(label) == 1 && strings.HasPrefix(label[0], "This is a netCDF dimension but not"):
		case matlab && strings.HasPrefix(object.Name, "#"): // the contents of cells and objects
		default:
			if _, ok := object.Attributes["_FillValue"]; netCDF && !ok {
				object.Attributes["_FillValue"] = hdf5.Attribute{Numbers: []float64{netCDFFill}}
			}
			file.Arrays = append(file.Arrays, datasetArray(h, object, matlab))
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
	a.Attributes, a.chunk = object.Attributes, d.Chunk
	for _, key := range []string{"DIMENSION_LABELS", "DIMENSION_LIST"} {
		if names := object.Attributes[key].Text; len(names) == len(shape) {
			a.Dims = names
		}
	}
	if d.Numeric {
		a.open = func() (boxReader, error) {
			return func(start, count []int, values []float64) error { return h.Read(object.Name, start, count, values) }, nil
		}
	} else {
		a.element.size = 0 // never read, so it claims nothing
	}
	return a
}
