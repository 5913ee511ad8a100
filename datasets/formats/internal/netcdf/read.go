package netcdf

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// maxRank bounds the dimensions of a variable.
const maxRank = 32

// A File is what a header says.
type File struct {
	Attributes []Attribute
	Variables  []Stored
}

// A Stored is a variable and its place in the file.
type Stored struct {
	Variable
	Start int // the offset of its first value

	// RecordSize is the bytes from one index of the first dimension to the next, if that is the
	// unlimited one, along which variables are interleaved. Otherwise it is 0.
	RecordSize int
}

// Parse reads the header of a file. The caller must check that the values lie within the file.
func Parse(data []byte) (*File, error) {
	d := &decoder{rest: data}
	if magic := d.bytes(4); d.err != nil || string(magic[:3]) != Magic || !slices.Contains([]byte{classic, offset64, data64}, magic[3]) {
		return nil, errors.New("it starts like no version of NetCDF-3")
	}
	d.version = data[3]
	records, unlimited := d.count(), -1
	var dims []Dimension
	d.list(dimensionList, func() {
		dim := Dimension{d.name(), d.count()}
		if dim.Len == 0 {
			dim.Len, unlimited = records, len(dims)
		}
		dims = append(dims, dim)
	})
	file := &File{Attributes: d.attributes()}
	d.list(variableList, func() { file.Variables = append(file.Variables, d.variable(dims, unlimited)) })
	if d.err != nil {
		return nil, d.err
	}
	file.interleave()
	return file, nil
}

// interleave widens each RecordSize from the variable's own share to the whole record.
func (f *File) interleave() {
	size, members := 0, 0
	for _, v := range f.Variables {
		if v.RecordSize > 0 {
			size, members = min(size+padded(v.RecordSize), maxCount), members+1
		}
	}
	for i, v := range f.Variables {
		if v.RecordSize > 0 && members > 1 { // a lone variable is not padded
			f.Variables[i].RecordSize = size
		}
	}
}

// maxCount is beyond any file's size, and far from overflow.
const maxCount = math.MaxInt >> 8

// A decoder reads a header. After its first error it gives zeros.
type decoder struct {
	rest    []byte
	version byte
	err     error
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.rest, d.err = nil, fmt.Errorf(format, args...)
	}
}

func (d *decoder) bytes(n int) []byte {
	if padded(n) > len(d.rest) {
		d.fail("the header runs past the end")
		return nil
	}
	raw := d.rest[:n]
	d.rest = d.rest[padded(n):]
	return raw
}

// number reads an integer of 8 bytes if it is wide, and else of 4.
func (d *decoder) number(wide bool) int {
	size, n := 4, uint64(0)
	if wide {
		size = 8
	}
	for _, b := range d.bytes(size) {
		n = n<<8 | uint64(b)
	}
	return int(min(n, maxCount))
}

func (d *decoder) count() int { return d.number(d.version == data64) }

func (d *decoder) name() string { return string(d.bytes(d.count())) }

func (d *decoder) valueType() Type {
	t := d.number(false)
	if t < 1 || t >= len(numpyTypes) {
		d.fail("there is no type %d", t)
		return Char
	}
	return Type(t)
}

func (d *decoder) list(tag int, item func()) {
	found, n := d.number(false), d.count()
	if found != tag && n > 0 {
		d.fail("a list has the tag %d in place of %d", found, tag)
	}
	for ; n > 0 && d.err == nil; n-- {
		item()
	}
}

func (d *decoder) attributes() (attributes []Attribute) {
	d.list(attributeList, func() {
		a := Attribute{Name: d.name(), Type: d.valueType()}
		a.Raw = d.bytes(d.count() * a.Type.size())
		attributes = append(attributes, a)
	})
	return attributes
}

func (d *decoder) variable(dims []Dimension, unlimited int) (v Stored) {
	v.Name = d.name()
	interleaved := false
	for i := range d.count() {
		id := d.count()
		if id >= len(dims) || i >= maxRank || id == unlimited && i > 0 {
			d.fail("%s has a dimension that it cannot have", v.Name)
			return v
		}
		v.Dims, interleaved = append(v.Dims, dims[id]), interleaved || id == unlimited
	}
	v.Attributes, v.Type = d.attributes(), d.valueType()
	d.count() // the variable's size, which is wrong past 4 GiB
	v.Start = d.number(d.version != classic)
	if interleaved {
		size := float64(v.Type.size()) // an int could overflow
		for _, dim := range v.Dims[1:] {
			size = min(size*float64(dim.Len), maxCount)
		}
		v.RecordSize = int(size)
	}
	return v
}
