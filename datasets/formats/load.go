package formats

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/csv"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/layouts"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// Data is a set, with an account of how it was read.
type Data struct {
	datasets.Set
	Paths      []string // the files, in the order read
	Format     string
	Convention string // the layout that the files follow, such as PDEBench, if one was recognised
	Stored     int    // trajectories in the files, selected or not
	Missing    int    // values of the set that are NaN

	// Seamless names the axes, not marked periodic, along which the first trajectory joins up end to
	// end about as smoothly as it runs elsewhere. That hints at periodicity, and no more.
	Seamless []string

	store *reading.Store
}

// Close frees the scratch files that hold a large set, whose values must not be read afterwards.
// The end of the process does the same.
func (d *Data) Close() error { return d.store.Close() }

// Load reads the trajectories of the files that o.Path names, in the order of their names.
// Values past the first 256 MB stay off the heap, in mapped files.
func Load(o Options) (*Data, error) { return load(o, reading.HeapValues) }

// load keeps at most heap values on the heap.
func load(o Options, heap int) (*Data, error) {
	request, err := o.request()
	if err != nil {
		return nil, err
	}
	paths, err := findFiles(o.Path)
	if err != nil {
		return nil, err
	}
	l := &reading.Loader{Request: request, Store: &reading.Store{Heap: heap}}
	for _, path := range paths {
		if err := readFile(l, path); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), l.Store.Close())
		}
	}
	if err := l.Finish(); err != nil {
		return nil, errors.Join(err, l.Store.Close())
	}
	return &Data{
		Set: l.All.Set, Paths: paths, Format: l.All.Format, Convention: l.All.Convention, Stored: l.Stored, Missing: l.Missing,
		Seamless: seamless(l.All.Layout, l.All.Trajectories[0]), store: l.Store,
	}, nil
}

// Describe names a layout's fields, points and parameters, as in "u, vx+vy on a grid of 64x32".
func Describe(layout datasets.Layout) string { return reading.Describe(layout) }

// findFiles returns the file that path names, or else those that match it as a pattern.
func findFiles(path string) ([]string, error) {
	if path == "" {
		return nil, errors.New("data.path is empty: name a file of trajectories, as in data.path=flow.h5")
	}
	_, err := os.Stat(path)
	if err == nil {
		return []string{path}, nil
	}
	if paths, _ := filepath.Glob(path); len(paths) > 0 {
		slices.SortFunc(paths, reading.NaturalOrder)
		return paths, nil
	}
	return nil, fmt.Errorf("%s: %w: check the name and the current folder", path, errors.Unwrap(err))
}

func readFile(l *reading.Loader, path string) error {
	file, err := arrays.Open(path)
	if errors.Is(err, arrays.ErrUnknownFormat) {
		return csv.Read(l, path)
	} else if err != nil {
		return err
	}
	return errors.Join(layouts.Read(l, file), file.Close())
}
