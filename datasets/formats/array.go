package formats

import (
	"errors"
	"fmt"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/csv"
)

// LoadArray reads a small array, the last axis running fastest: that of an .npy file, or the
// columns x, y and z of a CSV file as [point, axis].
func LoadArray(path string) (shape []int, values []float64, err error) {
	file, err := arrays.Open(path)
	if err == nil {
		defer file.Close() //nolint:errcheck // nothing was written
	}
	switch {
	case errors.Is(err, arrays.ErrUnknownFormat):
		shape, values, err = csv.Points(path)
	case err == nil && len(file.Arrays) != 1:
		err = fmt.Errorf("it holds %d arrays: save one, with numpy.save", len(file.Arrays))
	case err == nil:
		shape = file.Arrays[0].Shape
		values, err = file.Arrays[0].Values()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return shape, values, nil
}
