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
	{namedLayout, statedAxes},
	{namedLayout, namedDimensions},
	{pdeBench, pdeBenchGroup},
	{pdeBench, pdeBenchTensors},
	{pdeBench, pdeBenchIncompressible},
	{"PDEArena", pdeArena},
	{"FNO", fno},
}

const (
	pdeBench    = "PDEBench"
	namedLayout = "named axes"
)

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
	for _, name := range []string{"omega_x", "omega_y", "omega_z"} {
		found = b.adopt(name, "NT"+b.space(), false) || found
	}
	if found {
		b.adopt("nu", "N"+b.space(), false) // Darcy's coefficient
		b.adoptScalars(func(string) bool { return true })
	}
	return found
}

// pdeBenchIncompressible recognises the files of incompressible flow, which have no coordinates.
func pdeBenchIncompressible(b *block) bool {
	return b.variable("particles") != nil && b.variable("force") != nil &&
		b.adopt("velocity", "NTXYC", true) && b.adopt("particles", "NTXYC", false) && b.adopt("force", "NXYC", true)
}

// pdeArena recognises the files of Maxwell's equations, Navier-Stokes and Kuramoto-Sivashinsky.
func pdeArena(b *block) bool {
	for _, split := range []string{"train/", "valid/", "test/"} {
		if b.adopt(split+"d_field", "NTXYZC", true) {
			b.adopt(split+"h_field", "NTXYZC", true)
			return true
		}
		line := slices.IndexFunc(b.variables, func(v *variable) bool { return strings.HasPrefix(v.name, split+"pde_") })
		switch {
		case b.variable(split+"dx") == nil:
			continue
		case b.adopt(split+"u", "NTXY", false):
			b.adopt(split+"vx", "NTXY", false)
			b.adopt(split+"vy", "NTXY", false)
		case line >= 0 && b.adopt(b.variables[line].name, "NTX", false):
			b.periodic = "X"
		default:
			continue
		}
		for _, letter := range []byte("TXY") { // another split has its own
			if a := b.file.Find(split + reading.AxisName(letter)); a != nil {
				b.coordinates[letter] = a
			}
		}
		b.steps = b.file.Find(split + "dt") // t is only spread evenly from the first time to the last
		b.adoptScalars(func(name string) bool { return name == split+"buo_y" || name == split+"v" })
		return true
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

// statedAxes recognises the .npz files that formats.Write saves.
func statedAxes(b *block) bool {
	lead, stated := largest(b.variables), b.file.Groups[""]["axes"].String()
	if lead == nil || CheckOrder(stated) != nil || len(stated) != len(lead.Shape) {
		return false
	}
	lead.axes, b.periodic = stated, strings.ToUpper(strings.Join(b.file.Groups[""]["periodic"].Text, ""))
	b.adoptScalars(func(name string) bool { return path.Dir(name) == "parameters" })
	return true
}

// theWell recognises groups of scalar, vector and tensor fields, whose attributes say along which
// axes they vary. Fields that are constant in time come last.
func theWell(b *block) bool {
	dimensions := b.file.Groups["dimensions"]["spatial_dims"].Text
	if len(dimensions) == 0 || len(dimensions) > 3 {
		return false
	}
	curved := slices.Contains([]string{"equiangular", "spherical"}, b.file.Groups[""]["grid_type"].String())
	b.sphere = curved && len(dimensions) == 2 && slices.Contains(dimensions, "theta") && slices.Contains(dimensions, "phi")
	for i, name := range dimensions {
		if a := b.file.Find("dimensions/" + name); a != nil {
			b.adoptCoordinate("XYZ"[i], a)
		}
		if curved {
			b.units["XYZ"[i]] = map[string]string{"theta": "radians_south", "phi": "radians_east"}[name]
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
					flat := order == 2 && len(v.Shape) > 0 && v.Shape[len(v.Shape)-1] == len(dimensions)*len(dimensions)
					if !flat || !b.adopt(v.name, wellAxes(v, len(dimensions), 1), false) { // a tensor's components may share one axis
						b.adopt(v.name, wellAxes(v, len(dimensions), order), order == 1)
					}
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
