package formats

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/edsrzf/mmap-go"

	"github.com/fieldcast/fieldcast/datasets/disk"
)

// heapValues is how many values a load keeps on the heap, and the least that it maps at a time.
const heapValues = 64 << 20

// A store hands out room for values: on the heap at first, and then in mapped scratch files, which
// the system pages out as it needs and deletes when the process ends.
type store struct {
	heap     int // values that may still go on the heap
	free     []float32
	mappings []mmap.MMap
}

func (s *store) take(n int) ([]float32, error) {
	if n <= s.heap {
		s.heap -= n
		return make([]float32, n), nil
	}
	if n > len(s.free) {
		size := 4 * max(n, heapValues)
		mapped, err := mapScratch(size)
		if err != nil {
			return nil, fmt.Errorf("no room for %.3g GB of values (%w): read less with data.select, or set FIELDCAST_CACHE to a folder on a larger disk", float64(size)/1e9, err)
		}
		s.free, s.mappings = disk.Floats(mapped), append(s.mappings, mapped)
	}
	values := s.free[:n:n]
	s.free = s.free[n:]
	return values, nil
}

func (s *store) close() (err error) {
	for _, mapped := range s.mappings {
		err = errors.Join(err, mapped.Unmap())
	}
	*s = store{}
	return err
}

func mapScratch(size int) (mapped mmap.MMap, err error) {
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
