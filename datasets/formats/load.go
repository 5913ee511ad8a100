package formats

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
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
	Convention string   // the layout that the files follow, such as PDEBench, if one was recognised
	Stored     int      // trajectories in the files, selected or not
	Missing    int      // values of the set that are NaN
	Notes      []string // what the files hold that was left out or changed, to show to the user

	// Seamless suggests a value for Options.Periodic, if the first trajectory joins up end to end along
	// an axis that is not marked periodic. It includes the axes that are. It is a hint, and no more.
	Seamless []string

	store *reading.Store
}

// Close frees the scratch files that hold a large set, whose values must not be read afterwards.
// The end of the process does the same.
func (d *Data) Close() error { return d.store.Close() }

// Load reads the trajectories of the files that o.Path names, in the order of their names.
// The set is a copy, which no later change to the files affects. Values past the first 256 MB stay
// off the heap, in mapped scratch files.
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
	if o.Like != nil {
		request.Offsets = o.Like.Offsets
	}
	l, err := readFiles(request, paths, heap)
	if err != nil {
		return nil, err
	}
	if request.Offsets = l.NeededOffsets(); request.Offsets != nil && o.Like == nil {
		if err := l.Store.Close(); err != nil {
			return nil, err
		}
		if l, err = readFiles(request, paths, heap); err != nil {
			return nil, err
		}
	}
	if err := l.Finish(); err != nil {
		return nil, errors.Join(err, l.Store.Close())
	}
	return &Data{
		Set: l.All.Set, Paths: paths, Format: l.All.Format, Convention: l.All.Convention, Stored: l.Stored, Missing: l.Missing,
		Notes: l.Notes, Seamless: reading.Seamless(l.All.Layout, l.All.Trajectories[0]), store: l.Store,
	}, nil
}

// Describe names a layout's fields, points, parameters and known inputs, as in "u, vx+vy on a grid of 64x32".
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

func readFiles(request reading.Request, paths []string, heap int) (*reading.Loader, error) {
	request.Spans = maps.Clone(request.Spans)
	l := &reading.Loader{Request: request, Store: &reading.Store{Heap: heap}}
	l.ReadAhead()
	for _, path := range paths {
		if err := whileUnchanged(path, func() error { return readFile(l, path) }); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), l.Store.Close())
		}
	}
	return l, nil
}

var errChanged = errors.New("the file changed while it was read: wait until it is saved, and try again")

// whileUnchanged calls read, and fails if the file is written to meanwhile. Readers map the file,
// so one that shrinks under them makes a memory fault.
func whileUnchanged(path string, read func() error) (err error) {
	before, err := arrays.Stat(path)
	if err != nil {
		return err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		_, fault := cause.(interface{ Addr() uintptr })
		if after, _ := arrays.Stat(path); fault || after != before {
			err = errChanged
		} else if cause != nil {
			panic(cause)
		}
	}()
	return read()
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
