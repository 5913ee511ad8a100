package formats

import (
	"fmt"
	"os"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

// LoadNPY returns the shape and the values, last axis fastest, of a small .npy file.
func LoadNPY(path string) (shape []int, values []float32, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	r, err := npy.NewReader(file)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	if r.Header.Descr.Fortran {
		return nil, nil, fmt.Errorf("%s is in Fortran order", path)
	}
	if !strings.Contains(r.Header.Descr.Type, "f8") {
		err = r.Read(&values)
		return r.Header.Descr.Shape, values, err
	}
	var wide []float64
	err = r.Read(&wide)
	for _, v := range wide {
		values = append(values, float32(v))
	}
	return r.Header.Descr.Shape, values, err
}
