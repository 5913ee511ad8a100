package layouts

import (
	"path"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// conventions lists the layouts that are recognised. A recogniser that accepts a block gives its
// fields their axes, and marks what is read by default.
var conventions = []struct {
	name      string
	recognise func(*block) bool
}{
	{"The Well", theWell},
	{"named axes", namedAxes},
	{pdeBench, pdeBenchGroup},
	{pdeBench, pdeBenchTensors},
	{"PDEArena", pdeArena},
	{"FNO", fno},
}

const pdeBench = "PDEBench"

// adopt makes the named variable, if it exists and has as many axes, the next default field.
func (b *block) adopt(name, axes string, vector bool) bool {
	v := b.variable(name)
	if v == nil || len(v.Shape) != len(axes) {
		return false
	}
	v.axes, v.vector, v.standard = axes, vector, true
	b.variables = append(slices.DeleteFunc(b.variables, func(other *variable) bool { return other == v }), v)
	return true
}

// adoptScalars makes default parameters of the scalars whose names pass a test.
func (b *block) adoptScalars(test func(name string) bool) {
	for i, s := range b.scalars {
		b.scalars[i].standard = test(s.name)
	}
}

// pdeBenchGroup recognises one trajectory of the 2D files: data, and grid/t, grid/x, grid/y.
func pdeBenchGroup(b *block) bool {
	x := b.coordinates['X']
	return x != nil && reading.Matches("grid/x", x.Name) && b.adopt("data", "T"+b.space()+"C", false)
}

// pdeBenchTensors recognises the files with x-coordinate. Their attributes are the PDE's constants.
func pdeBenchTensors(b *block) (found bool) {
	if x := b.coordinates['X']; x == nil || x.Name != "x-coordinate" {
		return false
	}
	for _, name := range []string{"tensor", "density", "Vx", "Vy", "Vz", "pressure"} {
		found = b.adopt(name, "NT"+b.space(), false) || found
	}
	if found {
		b.adopt("nu", "N"+b.space(), false) // Darcy's coefficient
		b.adoptScalars(func(string) bool { return true })
	}
	return found
}

func pdeArena(b *block) bool {
	for _, split := range []string{"train/", "valid/", "test/"} {
		if b.adopt(split+"d_field", "NTXYZC", true) {
			b.adopt(split+"h_field", "NTXYZC", true)
			return true
		}
		if b.variable(split+"dx") != nil && b.adopt(split+"u", "NTXY", false) {
			b.adopt(split+"vx", "NTXY", false)
			b.adopt(split+"vy", "NTXY", false)
			b.adoptScalars(func(name string) bool { return name == split+"buo_y" })
			return true
		}
	}
	return false
}

// fno recognises the Navier-Stokes files of the FNO paper, whose a is the start and u the rest.
func fno(b *block) bool {
	a, u := b.variable("a"), b.variable("u")
	if !strings.HasPrefix(b.file.Format, "MAT") || a == nil || u == nil || len(u.Shape) != 4 || !slices.Equal(a.Shape, u.Shape[:3]) {
		return false
	}
	a.axes = "NXY"
	return b.adopt("u", "NXYT", false)
}

// namedAxes recognises NetCDF's dimensions and HDF5's labels, and the axes that an .npz states.
func namedAxes(b *block) bool {
	lead := largest(b.variables)
	if stated := b.file.Groups[""]["axes"].Text; lead != nil && len(stated) == 1 && CheckOrder(stated[0]) == nil && len(stated[0]) == len(lead.Shape) {
		lead.axes = stated[0]
		b.adoptScalars(func(name string) bool { return path.Dir(name) == "parameters" })
		return true
	}
	if lead == nil || !strings.ContainsAny(dimensionAxes(lead), "XYZP") {
		return false
	}
	space := reading.Only(dimensionAxes(lead), "TXYZP")
	for _, v := range b.variables {
		v.axes = dimensionAxes(v)
		v.standard = reading.Only(v.axes, "TXYZP") == space
	}
	b.adoptScalars(func(name string) bool {
		v := b.variable(name)
		return v != nil && v.axes == "N"
	})
	return true
}

// dimensionAxes returns the axes that the names of v's dimensions give, or "" if one is unknown.
func dimensionAxes(v *variable) string {
	axes := make([]byte, len(v.Dims))
	for i, name := range v.Dims {
		if axes[i] = reading.Role(name); axes[i] == 0 && v.Shape[i] == 1 {
			axes[i] = '1'
		} else if axes[i] == 0 || slices.Contains(axes[:i], axes[i]) {
			return ""
		}
	}
	return string(axes)
}

// theWell recognises groups of scalar, vector and tensor fields, whose attributes say along which
// axes they vary. Fields that are constant in time come last.
func theWell(b *block) bool {
	dimensions := b.file.Groups["dimensions"]["spatial_dims"].Text
	if len(dimensions) == 0 || len(dimensions) > 3 {
		return false
	}
	for i, name := range dimensions {
		if a := b.file.Find("dimensions/" + name); a != nil {
			b.coordinates["XYZ"[i]] = a
		}
		for group, attributes := range b.file.Groups {
			if kind := attributes["bc_type"].Text; path.Dir(group) == "boundary_conditions" && len(kind) == 1 &&
				strings.EqualFold(kind[0], "periodic") && slices.Contains(attributes["associated_dims"].Text, name) {
				b.periodic += "XYZ"[i : i+1]
			}
		}
	}
	for _, moving := range []bool{true, false} {
		for order, group := range []string{"t0_fields", "t1_fields", "t2_fields"} {
			for _, name := range b.file.Groups[group]["field_names"].Text {
				if v := b.variable(group + "/" + name); v != nil && varies(v, "time_varying") == moving {
					b.adopt(v.name, wellAxes(v, len(dimensions), order), order == 1)
				}
			}
		}
	}
	b.adoptScalars(func(name string) bool {
		return path.Dir(name) == "scalars" && !varies(b.variable(name), "time_varying")
	})
	return true
}

func varies(v *variable, attribute string) bool {
	return v != nil && slices.Equal(v.Attributes[attribute].Numbers, []float64{1})
}

func wellAxes(v *variable, dims, order int) (axes string) {
	if varies(v, "sample_varying") {
		axes += "N"
	}
	if varies(v, "time_varying") {
		axes += "T"
	}
	whole := len(v.Shape) == len(axes)+dims+order
	for i := range dims {
		switch varying := v.Attributes["dim_varying"].Numbers; {
		case i >= len(varying) || varying[i] == 1 || whole && v.Shape[len(axes)] > 1:
			axes += "XYZ"[i : i+1]
		case whole:
			axes += "1"
		}
	}
	return axes + strings.Repeat("C", order)
}
