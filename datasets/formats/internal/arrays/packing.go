package arrays

import (
	"math"
	"slices"
	"strings"
)

// netCDFFills is what NetCDF leaves in unwritten values when a variable names no fill value.
// Bytes have none.
var netCDFFills = map[string]float64{
	"int16": -32767, "uint16": 65535, "int32": -2147483647, "uint32": 4294967295,
	"int64": -9223372036854775806, "uint64": 18446744073709551614, "float32": 0x1.ep122, "float64": 0x1.ep122,
}

// A packing is how the CF conventions store values: a value is its number times scale, plus offset.
type packing struct {
	// Numbers from wrapFrom up to wrapTo have the wrong sign, and wrap is added to them.
	wrap, wrapFrom, wrapTo float64

	fills         []float64  // numbers that mark a missing value
	stored, valid [2]float64 // the least and the greatest valid number, and value
	scale, offset float64
}

// packing reads the array's attributes. It returns nil if the numbers are the values.
func (a *Array) packing() *packing {
	all := [2]float64{math.Inf(-1), math.Inf(1)}
	p := &packing{stored: all, valid: all, scale: a.number("scale_factor", 1), offset: a.number("add_offset", 0)}
	switch span := math.Ldexp(1, 8*a.element.size); strings.ToLower(a.Text("_Unsigned")) + " " + strings.TrimRight(a.Type, "0123456789") {
	case "true int":
		p.wrap, p.wrapFrom, p.wrapTo = span, -span, 0
	case "false uint":
		p.wrap, p.wrapFrom, p.wrapTo = -span, span/2, span
	}
	asStored := func(v float64) float64 {
		if a.Type == "float32" {
			return float64(float32(v)) // an attribute may be more precise than the values
		}
		return p.signed(v)
	}
	for _, fill := range slices.Concat(a.Attributes["_FillValue"].Numbers, a.Attributes["missing_value"].Numbers) {
		if !math.IsNaN(fill) {
			p.fills = append(p.fills, asStored(fill))
		}
	}
	for _, bound := range []struct {
		name       string
		index, end int
	}{{"valid_range", 0, 0}, {"valid_range", 1, 1}, {"valid_min", 0, 0}, {"valid_max", 0, 1}} {
		switch attribute := a.Attributes[bound.name]; {
		case bound.index >= len(attribute.Numbers), a.Text("CLASS") == "DIMENSION_SCALE": // a coordinate is never missing
		case attribute.Float && strings.Contains(a.Type, "int"): // not of the packed type, so a bound on values
			p.valid[bound.end] = attribute.Numbers[bound.index] + (float64(bound.end)-0.5)*math.Abs(p.scale)
		default:
			p.stored[bound.end] = asStored(attribute.Numbers[bound.index])
		}
	}
	if p.wrap == 0 && p.fills == nil && p.stored == all && p.valid == all && p.scale == 1 && p.offset == 0 {
		return nil
	}
	return p
}

func (p *packing) signed(number float64) float64 {
	if number >= p.wrapFrom && number < p.wrapTo {
		return number + p.wrap
	}
	return number
}

// unpack turns stored numbers into values, and the missing ones into NaN.
func (p *packing) unpack(numbers []float64) {
	for i, number := range numbers {
		number = p.signed(number)
		value := number*p.scale + p.offset
		if slices.Contains(p.fills, number) || number < p.stored[0] || number > p.stored[1] || value < p.valid[0] || value > p.valid[1] {
			value = math.NaN()
		}
		numbers[i] = value
	}
}

// number returns an attribute that is one number, or else the fallback.
func (a *Array) number(name string, fallback float64) float64 {
	if numbers := a.Attributes[name].Numbers; len(numbers) == 1 {
		return numbers[0]
	}
	return fallback
}

// Text returns an attribute that is one string, or else "".
func (a *Array) Text(name string) string { return a.Attributes[name].String() }
