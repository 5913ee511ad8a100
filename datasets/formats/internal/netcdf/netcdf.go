// Package netcdf reads and writes the headers of NetCDF-3 files: classic (CDF-1), 64-bit offset
// (CDF-2) and 64-bit data (CDF-5). A file is a header followed by big-endian values, the last
// dimension running fastest.
package netcdf

// Magic starts every file, before the byte of its version.
const Magic = "CDF"

// The versions of the format.
const (
	classic  = 1
	offset64 = 2
	data64   = 5
)

// The tags that start the lists of a header.
const (
	dimensionList = 10
	variableList  = 11
	attributeList = 12
)

// A Type is the type of a variable or an attribute.
type Type uint32

// The types that have a name here. The others are integers.
const (
	Char    Type = 2
	Float32 Type = 5
	Float64 Type = 6
)

// numpyTypes has NumPy's name for each Type.
var numpyTypes = [...]string{1: ">i1", ">S1", ">i2", ">i4", ">f4", ">f8", ">u1", ">u2", ">u4", ">i8", ">u8"}

// NumPy returns the type as NumPy writes it, such as ">f4".
func (t Type) NumPy() string { return numpyTypes[t] }

// size returns the bytes of one value.
func (t Type) size() int { return int(numpyTypes[t][2] - '0') }

// A Dimension is a named axis.
type Dimension struct {
	Name string
	Len  int
}

// An Attribute is a named text, or a list of numbers.
type Attribute struct {
	Name string
	Type Type
	Raw  []byte // as stored
}

// A Variable describes an array.
type Variable struct {
	Name       string
	Dims       []Dimension
	Type       Type
	Attributes []Attribute
}

// padded rounds a number of bytes up to the alignment of everything in a file.
func padded(n int) int { return (n + 3) &^ 3 }
