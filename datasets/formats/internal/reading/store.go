package reading

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/edsrzf/mmap-go"

	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/datasets/internal/mapped"
)

// HeapValues is how many values a load keeps on the heap, and the least that it maps at a time.
const HeapValues = 64 << 20

// A Store hands out room for values: on the heap at first, and then in mapped scratch files, which
// the system pages out as it needs and deletes when the process ends.
type Store struct {
	Heap     int // values that may still go on the heap
	free     []float32
	mappings []mmap.MMap
}

// Take returns room for n values, which are 0.
func (s *Store) Take(n int) ([]float32, error) {
	if n <= s.Heap {
		s.Heap -= n
		return make([]float32, n), nil
	}
	if n > len(s.free) {
		size := 4 * max(n, HeapValues)
		mapping, err := mapScratch(size)
		if err != nil {
			return nil, fmt.Errorf("no room for %.3g GB of values (%w): read less with data.select, or set FIELDCAST_CACHE to a folder on a larger disk", float64(size)/1e9, err)
		}
		s.free, s.mappings = mapped.Floats(mapping), append(s.mappings, mapping)
	}
	values := s.free[:n:n]
	s.free = s.free[n:]
	return values, nil
}

// Close frees the scratch files.
func (s *Store) Close() (err error) {
	for _, mapping := range s.mappings {
		err = errors.Join(err, mapping.Unmap())
	}
	*s = Store{}
	return err
}

func mapScratch(size int) (mapping mmap.MMap, err error) {
	dir, err := disk.CacheDir()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := createScratch(filepath.Join(dir, "scratch-"+rand.Text()))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	// Writing the file out reserves its blocks: a full disk under a sparse mapping would be a crash.
	zeros := make([]byte, 1<<20)
	for left := size; left > 0; left -= len(zeros) {
		if _, err := file.Write(zeros[:min(left, len(zeros))]); err != nil {
			return nil, err
		}
	}
	return mmap.Map(file, mmap.RDWR, 0)
}
