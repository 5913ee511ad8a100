package solvers

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// emptyCache is not a t.TempDir, because Windows cannot delete a file that is still mapped.
func emptyCache(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "fieldcast") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	t.Setenv("FIELDCAST_CACHE", dir)
	return dir
}

func TestLoadGeneratesOnce(t *testing.T) {
	emptyCache(t)
	r := small(t, "diffusion")
	want := generate(t, r)
	var solved atomic.Int64
	r.Progress = func(int, int) { solved.Add(1) }
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if got, err := r.Load(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("the cached set differs from the generated one (%v)", err)
			}
		})
	}
	group.Wait()
	if int(solved.Load()) != r.Count || !cached(r) {
		t.Errorf("solved %d trajectories for a set of %d", solved.Load(), r.Count)
	}
	constants[diffusionConstants](r.Settings).Diffusivity *= 2
	if cached(r) {
		t.Error("other settings hit the cache")
	}
}

func TestALargerSetServesASmallerOne(t *testing.T) {
	emptyCache(t)
	r := small(t, "diffusion")
	larger := r
	larger.Count += 2
	if _, err := larger.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	want := generate(t, r)
	r.Progress = func(int, int) { t.Error("a cached trajectory was solved again") }
	if got, err := r.Load(t.Context()); err != nil || !cached(r) || !reflect.DeepEqual(got, want) {
		t.Errorf("the head of the larger set differs from the generated one (%v)", err)
	}
	if r.Seed++; cached(r) {
		t.Error("another seed hit the cache")
	}
}

func TestLoadReplacesDamagedFiles(t *testing.T) {
	emptyCache(t)
	r := small(t, "diffusion")
	entry, err := r.cacheEntry()
	if err != nil {
		t.Fatal(err)
	}
	leftover := entry.files[0].path + ".partial-killed"
	if err := errors.Join(os.WriteFile(entry.files[0].path, entry.files[0].header, 0o600), os.WriteFile(leftover, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if got, err := r.Load(t.Context()); err != nil || !reflect.DeepEqual(got, generate(t, r)) {
		t.Errorf("a truncated file was not replaced (%v)", err)
	}
	if _, err := os.Stat(leftover); err == nil {
		t.Error("a killed writer's file is still there")
	}
}

func TestCancelledLoadLeavesNoData(t *testing.T) {
	dir := emptyCache(t)
	ctx, cancel := context.WithCancel(t.Context())
	r := small(t, "diffusion")
	r.Count, r.Progress = 10_000, func(int, int) { cancel() }
	if _, err := r.Load(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if files, _ := filepath.Glob(filepath.Join(dir, "*")); len(files) != 1 || !strings.HasSuffix(files[0], ".lock") {
		t.Errorf("the cache holds %v", files)
	}
}

func TestUnwritableCacheNamesTheRemedy(t *testing.T) {
	file := filepath.Join(emptyCache(t), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FIELDCAST_CACHE", file)
	if _, err := small(t, "diffusion").Load(t.Context()); err == nil || !strings.Contains(err.Error(), "FIELDCAST_CACHE") {
		t.Errorf("got %v", err)
	}
}

// storedRequest returns the request whose file testdata/cache holds in every version, and its entry.
func storedRequest(t *testing.T) (Request, cacheEntry) {
	t.Helper()
	r := Request{Settings: defaults(t, "shallow-water"), Split: Test, Seed: 7, Count: 2, Frames: 2}
	r.Settings.Grid, r.Settings.WarmUp = []int{8, 9}, 0
	setConstants(t, r.Settings, `{"viscosity": 0}`)
	entry, err := r.cacheEntry()
	if err != nil {
		t.Fatal(err)
	}
	return r, entry
}

func readStored(t *testing.T, file cacheFile) []byte {
	t.Helper()
	contents, err := os.ReadFile(filepath.Join("testdata", "cache", filepath.Base(file.path)))
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

// loadOver puts contents in the cache as the given file, loads r and checks its values.
func loadOver(t *testing.T, r Request, file cacheFile, contents []byte) (generated bool) {
	t.Helper()
	want := generate(t, r)
	if err := os.WriteFile(file.path, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	r.Progress = func(int, int) { generated = true }
	got, err := r.Load(t.Context())
	if err != nil || len(got.Trajectories) != r.Count || !cached(r) {
		t.Fatalf("loaded %d trajectories (%v)", len(got.Trajectories), err)
	}
	for i, trajectory := range got.Trajectories {
		expectClose(t, "values", trajectory.Values, want.Trajectories[i].Values, 1e-5)
	}
	return generated
}

func TestFilesOfEveryVersionOpen(t *testing.T) {
	for age := range cacheVersion {
		emptyCache(t)
		r, entry := storedRequest(t)
		if file := entry.files[age]; loadOver(t, r, file, readStored(t, file)) {
			t.Errorf("the file of version %d was generated again", cacheVersion-age)
		}
	}
}

func TestOneFlippedBitIsSeen(t *testing.T) {
	for _, place := range []int{21, headerSize - 2, headerSize, headerSize + 1999, headerSize + 3455, headerSize + 3459} {
		emptyCache(t)
		r, entry := storedRequest(t)
		contents := readStored(t, entry.files[0])
		contents[place] ^= 1
		if !loadOver(t, r, entry.files[0], contents) {
			t.Errorf("a flipped bit in byte %d went unseen", place)
		}
	}
}

// Files of version 1 are found only while these names stay.
func TestCacheNamesAreStable(t *testing.T) {
	emptyCache(t)
	for name, hash := range map[string]string{
		"diffusion": "ef3b01d8c765386b", "diffusion-3d": "3eedefc081608ce4", "navier-stokes": "6b349fd1a2e3b14b",
		"smoke": "d39986cb2a4d9bb2", "shallow-water": "9279da3ea10b1925", "maxwell": "b382b7f4a463628c",
	} {
		entry, err := Request{Settings: defaults(t, name), Split: Train, Count: 3, Frames: 3}.cacheEntry()
		if err != nil {
			t.Fatal(err)
		}
		if got, want := filepath.Base(entry.files[cacheVersion-1].path), name+"-train-3x3-"+hash+".f32"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
