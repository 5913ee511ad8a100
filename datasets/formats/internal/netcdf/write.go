package netcdf

import (
	"encoding/binary"
	"math"
	"slices"
)

// Text returns an attribute that is a string.
func Text(name, text string) Attribute { return Attribute{name, Char, []byte(text)} }

// NaNFill returns the attribute by which NaN marks a missing value of the type Float32 or Float64.
func NaNFill(t Type) Attribute {
	if t == Float32 {
		return Attribute{"_FillValue", t, binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(math.NaN())))}
	}
	return Attribute{"_FillValue", t, binary.BigEndian.AppendUint64(nil, math.Float64bits(math.NaN()))}
}

// Header returns the start of a file, which the values of each variable must follow in turn,
// padded to 4 bytes. The file is CDF-2, which every reader opens, unless a variable needs CDF-5.
func Header(attributes []Attribute, variables []Variable) []byte {
	e := encoder{version: offset64}
	if slices.ContainsFunc(variables, func(v Variable) bool { return v.size() > math.MaxInt32 }) {
		e.version = data64
	}
	size := len(e.header(attributes, variables, 0)) // which does not depend on where the values start
	return e.header(attributes, variables, size)
}

// size returns the bytes that a variable's values take.
func (v Variable) size() int {
	size := v.Type.size()
	for _, d := range v.Dims {
		size *= d.Len
	}
	return padded(size)
}

type encoder struct {
	version byte
	out     []byte
}

func (e *encoder) header(attributes []Attribute, variables []Variable, start int) []byte {
	var dims []Dimension
	for _, v := range variables {
		for _, d := range v.Dims {
			if !slices.Contains(dims, d) {
				dims = append(dims, d)
			}
		}
	}
	e.out = append([]byte(Magic), e.version)
	e.count(0) // of records
	e.list(dimensionList, len(dims))
	for _, d := range dims {
		e.name(d.Name)
		e.count(d.Len)
	}
	e.attributes(attributes)
	e.list(variableList, len(variables))
	for _, v := range variables {
		e.name(v.Name)
		e.count(len(v.Dims))
		for _, d := range v.Dims {
			e.count(slices.Index(dims, d))
		}
		e.attributes(v.Attributes)
		e.word(uint32(v.Type))
		e.count(v.size())
		e.out = binary.BigEndian.AppendUint64(e.out, uint64(start))
		start += v.size()
	}
	return e.out
}

func (e *encoder) word(n uint32) { e.out = binary.BigEndian.AppendUint32(e.out, n) }

func (e *encoder) count(n int) {
	if e.version == data64 {
		e.word(uint32(uint64(n) >> 32))
	}
	e.word(uint32(n))
}

func (e *encoder) list(tag uint32, n int) {
	if n == 0 {
		tag = 0
	}
	e.word(tag)
	e.count(n)
}

func (e *encoder) bytes(raw []byte) {
	e.out = append(append(e.out, raw...), make([]byte, padded(len(raw))-len(raw))...)
}

func (e *encoder) name(name string) {
	e.count(len(name))
	e.bytes([]byte(name))
}

func (e *encoder) attributes(attributes []Attribute) {
	e.list(attributeList, len(attributes))
	for _, a := range attributes {
		e.name(a.Name)
		e.word(uint32(a.Type))
		e.count(len(a.Raw) / a.Type.size())
		e.bytes(a.Raw)
	}
}
