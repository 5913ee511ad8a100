package kernels

import (
	"fmt"
	"testing"
)

func TestIndices(t *testing.T) {
	for want, shape := range map[string][]int{"0[]": {}, "": {2, 0}, "0[0 0 0]1[0 0 1]2[1 0 0]3[1 0 1]4[2 0 0]5[2 0 1]": {3, 1, 2}} {
		var got []byte
		for offset, index := range Indices(shape) {
			got = fmt.Appendf(got, "%d%v", offset, index)
		}
		if string(got) != want {
			t.Errorf("the shape %v gives %s, want %s", shape, got, want)
		}
	}
}
