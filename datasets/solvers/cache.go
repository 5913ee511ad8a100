package solvers

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/datasets/internal/mapped"
)

// A cached file is a line of JSON, padded with spaces to headerSize bytes, then float32 values as
// [trajectory, frame, point, channel], and last the CRC-32C of all that. Version 1 lacks the
// checksum. A file's name holds a hash of its header.
const (
	cacheVersion = 2
	headerSize   = 4096
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type cacheHeader struct {
	Version  int             `json:"fieldcast_dataset"`
	Revision int             `json:"revision"`
	Settings json.RawMessage `json:"settings"` // and the constants, in one object
	Split    Split           `json:"split"`
	Seed     uint64          `json:"seed"`
	Count    int             `json:"count"`
}

// Load maps the trajectories from the cache, and generates them first if they are missing or
// damaged. Of several processes that ask at once, one generates and the others wait. The mapping
// lasts as long as the process. Trajectories from given first frames are not cached.
func (r Request) Load(ctx context.Context) (datasets.Set, error) {
	if r.Initial != nil {
		return r.Generate(ctx)
	}
	entry, err := r.cacheEntry()
	if err != nil {
		return datasets.Set{}, err
	}
	values, ok := entry.open()
	if !ok {
		values, err = entry.fill(ctx)
	}
	if _, ok := errors.AsType[*os.PathError](err); ok {
		err = fmt.Errorf("cannot cache the dataset (%w): set FIELDCAST_CACHE to a writable folder with room", err)
	}
	if err != nil {
		return datasets.Set{}, err
	}
	return entry.set(values), nil
}

// Size returns the bytes that the values take and whether the cache has a file of the right size for
// them, or else why r cannot be served. It reads no values.
func (r Request) Size() (size int64, cached bool, err error) {
	entry, err := r.cacheEntry()
	if err != nil {
		return 0, false, err
	}
	return entry.bytes(), r.Initial == nil && slices.ContainsFunc(entry.files, cacheFile.present), nil
}

// A cacheEntry lists the files that may hold a request's values: its own, the newest version first,
// and then those of larger sets, which begin with the same trajectories.
type cacheEntry struct {
	plan
	files []cacheFile
}

type cacheFile struct {
	path     string
	header   []byte
	size     int64
	checksum bool
}

func (r Request) cacheEntry() (cacheEntry, error) {
	p, err := r.plan()
	if err != nil {
		return cacheEntry{}, err
	}
	dir, err := disk.CacheDir()
	if err != nil {
		return cacheEntry{}, err
	}
	settings, _ := json.Marshal(p.Settings) // valid settings always encode
	constants, err := json.Marshal(p.Settings.Constants)
	if err != nil {
		return cacheEntry{}, err
	}
	if string(constants) != "{}" {
		settings = fmt.Appendf(settings[:len(settings)-1], ",%s", constants[1:])
	}
	entry := cacheEntry{plan: p}
	for _, count := range append([]int{p.Count}, p.largerCounts(dir)...) {
		for version := cacheVersion; version > 0; version-- {
			line, _ := json.Marshal(cacheHeader{version, p.pde.Revision, settings, p.Split, p.Seed, count}) // as above
			hash := sha256.Sum256(line)
			file := cacheFile{
				path:     filepath.Join(dir, fmt.Sprintf("%s-%s-%dx%d-%x.f32", p.Settings.Name, p.Split, count, p.Frames, hash[:8])),
				header:   fmt.Appendf(nil, "%-*.*s\n", headerSize-1, headerSize-1, line),
				size:     headerSize + int64(count)*p.trajectoryBytes(),
				checksum: version > 1,
			}
			if file.checksum {
				file.size += crc32.Size
			}
			entry.files = append(entry.files, file)
		}
	}
	return entry, nil
}

// largerCounts returns, in rising order, the counts above p's that the cache's files of its PDE and split are named for.
func (p plan) largerCounts(dir string) (counts []int) {
	files, _ := os.ReadDir(dir) // a cache that cannot be listed offers none
	for _, file := range files {
		rest, found := strings.CutPrefix(file.Name(), p.Settings.Name+"-"+string(p.Split)+"-")
		digits, _, _ := strings.Cut(rest, "x")
		if count, err := strconv.Atoi(digits); found && err == nil && count > p.Count {
			counts = append(counts, count)
		}
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

func (f cacheFile) present() bool {
	info, err := os.Stat(f.path)
	return err == nil && info.Size() == f.size
}

// intact reports whether a file's contents are as they were written, as far as its version can tell.
func (f cacheFile) intact(contents []byte) bool {
	if int64(len(contents)) != f.size || !bytes.HasPrefix(contents, f.header) {
		return false
	}
	end := len(contents) - crc32.Size
	return !f.checksum || crc32.Checksum(contents[:end], castagnoli) == binary.LittleEndian.Uint32(contents[end:])
}

// open maps the values of the first file that is intact.
func (e cacheEntry) open() (values []float32, ok bool) {
	for _, file := range e.files {
		if contents, err := mapped.File(file.path); err == nil {
			if file.intact(contents) {
				return mapped.Floats(contents[headerSize:][:e.bytes()]), true
			}
			_ = contents.Unmap() // if this fails, so will replacing the file, where that matters
		}
	}
	return nil, false
}

// fill generates the newest version's file, unless another process has meanwhile, and opens it.
func (e cacheEntry) fill(ctx context.Context) (values []float32, err error) {
	path := e.files[0].path
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if values, ok := e.open(); ok {
		return values, nil
	}
	if err := disk.RemoveLeftovers(path); err != nil {
		return nil, err
	}
	if err := disk.WriteAtomic(path, func(file *os.File) error { return e.write(ctx, file) }); err != nil {
		return nil, err
	}
	if values, ok := e.open(); ok {
		return values, nil
	}
	return nil, fmt.Errorf("%s does not read back as it was written: set FIELDCAST_CACHE to a folder on another disk", path)
}

func (e cacheEntry) write(ctx context.Context, file *os.File) error {
	if _, err := file.Write(e.files[0].header); err != nil {
		return err
	}
	err := e.Stream(ctx, func(index int, values []float32) error {
		_, err := file.WriteAt(mapped.Bytes(values), headerSize+int64(index)*e.trajectoryBytes())
		return err
	})
	if err != nil {
		return err
	}
	sum, end := crc32.New(castagnoli), headerSize+e.bytes()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, end)); err != nil { // trajectories came in any order
		return err
	}
	_, err = file.WriteAt(binary.LittleEndian.AppendUint32(nil, sum.Sum32()), end)
	return err
}
