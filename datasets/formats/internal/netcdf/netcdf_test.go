package netcdf

import (
	"reflect"
	"testing"
)

func TestHeaderRoundTrip(t *testing.T) {
	for version, frames := range map[byte]int{offset64: 3, data64: 1 << 30} {
		time, x := Dimension{"time", frames}, Dimension{"x", 5}
		u := Variable{"u", []Dimension{time, x}, Float32, []Attribute{Text("units", "K"), NaNFill(Float32)}}
		v := Variable{"speed", []Dimension{x}, Float64, nil}
		header := Header(nil, []Variable{u, v})
		file, err := Parse(header)
		want := &File{Variables: []Stored{{Variable: u, Start: len(header)}, {Variable: v, Start: len(header) + 20*frames}}}
		if err != nil || header[3] != version || !reflect.DeepEqual(file, want) {
			t.Errorf("version %d reads as %v, %v, want version %d and %v", header[3], file, err, version, want)
		}
		for size := range header {
			if _, err := Parse(header[:size]); err == nil {
				t.Errorf("the first %d of %d bytes pass as a header", size, len(header))
			}
		}
	}
}
