package solvers

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/disk"
)

// A cached file is a line of JSON, padded with spaces to headerSize bytes, and then float32 values
// as [trajectory, frame, point, channel]. Its name holds a hash of the header.
const (
	cacheVersion = 1
	headerSize   = 4096
)

type cacheHeader struct {
	Version  int             `json:"fieldcast_dataset"`
	Revision int             `json:"revision"`
	Settings json.RawMessage `json:"settings"` // and the constants, in one object
	Split    Split           `json:"split"`
	Seed     uint64          `json:"seed"`
	Count    int             `json:"count"`
}

// CacheDir returns the folder of cached datasets: FIELDCAST_CACHE, or fieldcast in the user's
// cache folder. Anything in it may be deleted while no run is going.
func CacheDir() (string, error) {
	if dir := os.Getenv("FIELDCAST_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder to cache datasets in (%w): set FIELDCAST_CACHE", err)
	}
	return filepath.Join(dir, "fieldcast"), nil
}

// Load maps the trajectories from the cache, and generates them first if they are missing or cut
// short. Of several processes that ask at once, one generates and the others wait. The mapping
// lasts as long as the process. Trajectories from given first frames are not cached.
func (r Request) Load(ctx context.Context) (datasets.Set, error) {
	if r.Initial != nil {
		return r.Generate(ctx)
	}
	entry, err := r.cacheEntry()
	if err != nil {
		return datasets.Set{}, err
	}
	if !entry.complete() {
		err := entry.fill(ctx)
		if _, ok := errors.AsType[*os.PathError](err); ok {
			err = fmt.Errorf("cannot cache the dataset (%w): set FIELDCAST_CACHE to a writable folder with room", err)
		}
		if err != nil {
			return datasets.Set{}, err
		}
	}
	mapped, err := disk.Map(entry.path)
	if err != nil {
		return datasets.Set{}, err
	}
	return entry.set(disk.Floats(mapped[headerSize:])), nil
}

// Size returns the bytes that the values take and whether Load would find them ready, or else
// why r cannot be served.
func (r Request) Size() (size int64, cached bool, err error) {
	entry, err := r.cacheEntry()
	if err != nil {
		return 0, false, err
	}
	return entry.bytes(), r.Initial == nil && entry.complete(), nil
}

type cacheEntry struct {
	plan
	path   string
	header []byte
}

func (r Request) cacheEntry() (cacheEntry, error) {
	p, err := r.plan()
	if err != nil {
		return cacheEntry{}, err
	}
	dir, err := CacheDir()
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
	line, _ := json.Marshal(cacheHeader{cacheVersion, p.pde.Revision, settings, p.Split, p.Seed, p.Count}) // as above
	hash := sha256.Sum256(line)
	name := fmt.Sprintf("%s-%s-%dx%d-%x.f32", p.Settings.Name, p.Split, p.Count, p.Frames, hash[:8])
	return cacheEntry{p, filepath.Join(dir, name), fmt.Appendf(nil, "%-*s\n", headerSize-1, line)}, nil
}

func (e cacheEntry) complete() bool {
	mapped, err := disk.Map(e.path)
	if err != nil {
		return false
	}
	whole := int64(len(mapped)) == headerSize+e.bytes() && bytes.HasPrefix(mapped, e.header)
	return mapped.Unmap() == nil && whole
}

func (e cacheEntry) fill(ctx context.Context) (err error) {
	if err := os.MkdirAll(filepath.Dir(e.path), 0o777); err != nil {
		return err
	}
	lock := flock.New(e.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if e.complete() {
		return nil
	}
	if err := disk.RemoveLeftovers(e.path); err != nil {
		return err
	}
	return disk.WriteAtomic(e.path, func(file *os.File) error {
		if _, err := file.Write(e.header); err != nil {
			return err
		}
		return e.Stream(ctx, func(index int, values []float32) error {
			_, err := file.WriteAt(disk.Bytes(values), headerSize+4*int64(index)*int64(len(values)))
			return err
		})
	})
}
