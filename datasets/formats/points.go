package formats

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/datasets/formats/arrays"
)

// LoadPoints reads places as [point, axis], from an .npy array of that shape or from the columns
// x, y and z of a CSV file.
func LoadPoints(path string, dims int) ([]float32, error) {
	shape, points, err := LoadNPY(path)
	if errors.Is(err, arrays.ErrUnknownFormat) {
		if shape, points, err = loadCSVPoints(path); err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(points) == 0 || len(shape) == 0 || len(shape) > 2 || datasets.Size(shape[1:]) != dims:
		return nil, fmt.Errorf("%s has the shape %v: give a row of %d coordinates for each point", path, shape, dims)
	case slices.ContainsFunc(points, func(v float32) bool { return !finite(float64(v)) }):
		return nil, fmt.Errorf("%s has a coordinate that is not finite: remove that point", path)
	}
	return points, nil
}

func loadCSVPoints(path string) (shape []int, points []float32, err error) {
	text, err := disk.Map(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, text.Unmap()) }()
	s := survey{loader: new(loader)}
	if s.sheet, err = openSheet(text); err != nil {
		return nil, nil, err
	}
	if err := s.findColumns(); err != nil {
		return nil, nil, err
	}
	err = s.sheet.rows(func(r row) error {
		_, _, point, err := s.locate(r)
		for _, v := range point[:len(s.space)] {
			points = append(points, float32(v))
		}
		return err
	})
	return []int{len(points) / len(s.space), len(s.space)}, points, err
}
