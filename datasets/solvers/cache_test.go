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

// Files of earlier releases are found only while this name stays.
func TestCacheNameIsStable(t *testing.T) {
	emptyCache(t)
	entry, err := Request{Settings: defaults(t, "navier-stokes"), Split: Train, Count: 8192, Frames: 10}.cacheEntry()
	if got, want := filepath.Base(entry.files[1].path), "navier-stokes-train-8192x10-994750cc4fc41c85.f32"; err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}
