package arrays

import (
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/hdf5"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/netcdf"
)

// parseNetCDF3 lists a file as it would be listed in NetCDF-4, so that the two read alike.
func parseNetCDF3(data []byte) (*File, error) {
	header, err := netcdf.Parse(data)
	if err != nil {
		return nil, damaged("NetCDF-3: %w", err)
	}
	file := &File{Format: "NetCDF-3", Groups: map[string]Attributes{"": netCDFAttributes(header.Attributes)}}
	for _, v := range header.Variables {
		var shape []int
		var dims []string
		for _, d := range v.Dims {
			shape, dims = append(shape, d.Len), append(dims, d.Name)
		}
		e, numeric := numpyType(v.Type.NumPy())
		a := newArray(v.Name, e, shape, false)
		a.Attributes = netCDFAttributes(v.Attributes)
		a.setDims(dims)
		a.assumeNetCDFFill()
		strides := denseStrides(shape, e.size)
		if v.RecordSize > 0 {
			strides[0] = v.RecordSize
		}
		if !numeric {
			a.Type = "text"
		} else if err := a.setStrided(data, v.Start, strides); err != nil {
			return nil, err
		}
		file.Arrays = append(file.Arrays, a)
	}
	file.sortByName()
	return file, nil
}

func netCDFAttributes(stored []netcdf.Attribute) Attributes {
	attributes := Attributes{}
	for _, a := range stored {
		if e, numeric := numpyType(a.Type.NumPy()); numeric {
			numbers := make([]float64, len(a.Raw)/e.size)
			e.decode(numbers, slices.Clone(a.Raw))
			attributes[a.Name] = hdf5.Attribute{Numbers: numbers, Float: strings.HasPrefix(e.name, "float")}
		} else {
			attributes[a.Name] = hdf5.Attribute{Text: []string{strings.TrimRight(string(a.Raw), "\x00")}}
		}
	}
	return attributes
}

// setDims names the array's axes. A list that has its axis's name is a dimension scale, as in HDF5.
func (a *Array) setDims(names []string) {
	if slices.Equal(names, []string{a.Name}) {
		a.Attributes["CLASS"] = hdf5.Attribute{Text: []string{"DIMENSION_SCALE"}}
	} else {
		a.Dims = names
	}
}

// assumeNetCDFFill gives a variable that names no fill value NetCDF's default.
func (a *Array) assumeNetCDFFill() {
	if fill, ok := netCDFFills[a.Type]; ok && a.Attributes["_FillValue"].Numbers == nil && a.Attributes["_Unsigned"].Text == nil {
		a.Attributes["_FillValue"] = hdf5.Attribute{Numbers: []float64{fill}}
	}
}
