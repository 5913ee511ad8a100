package formats

import (
	"archive/zip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// unpackStores returns a folder of the Zarr stores that testdata/make_records.py writes.
func unpackStores(t *testing.T) string {
	t.Helper()
	archive, err := zip.OpenReader("testdata/stores.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	dir := t.TempDir()
	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestOneRecordInEveryFormat(t *testing.T) {
	stores := unpackStores(t)
	for _, path := range []string{"testdata/record.nc", "testdata/record_classic.nc", "testdata/record_cdf5.nc", stores + "/record2", stores + "/record3/"} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data := mustLoad(t, Options{Path: path})
			checkValues(t, &data.Set, []int{2, 3, 4, 5, 2}, func(c, n, k int, at [3]int) float64 {
				if v := fixture(1-c, n, k, at); v != 1234 {
					return v
				}
				return math.NaN()
			}, 0)
			const want = "2 x 3 of sun, u on a grid of 4x5, given nu, height [0.5]; TNYX; t 2020-02-28 00:00:00 by 4.32e+04; lon 0 to 0.75; lat 2 to 0" +
				"[ K] {member valid_time }"
			if got := account(data) + fmt.Sprint(data.Units, data.Labels); got != want {
				t.Errorf("read %s\nwant %s", got, want)
			}
		})
	}
}

func TestZarrCodecs(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(unpackStores(t), "codecs", "*"))
	if len(paths) == 0 {
		t.Fatal("there are no stores")
	}
	want := slices.Repeat([]float64{7}, 5*700)
	for i := range 3 * 700 {
		want[i] = float64(i % 1000)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			shape, values, err := LoadArray(path)
			if strings.HasPrefix(filepath.Base(path), "refused") {
				checkError(t, err, "the codec", "to_zarr")
			} else if err != nil || !slices.Equal(shape, []int{5, 700}) || !slices.Equal(values, want) {
				t.Errorf("read other values, of shape %v: %v", shape, err)
			}
		})
	}
}

func TestDamagedZarr(t *testing.T) {
	stores := unpackStores(t)
	_, err := Load(Options{Path: filepath.Join(stores, "terabytes")})
	checkError(t, err, "claim 4e+03 GB")
	_, err = Load(Options{Path: filepath.Dir(writeFile(t, ".zarray", `{"shape": [10000, 10000], "chunks": [1, 1], "dtype": "|u1"}`))})
	checkError(t, err, "claim 1e+08 chunks")
	for store, file := range map[string]string{
		"record2": "u/0.0.0.0", "record3": "sun/c/1/0/1/0", "codecs/raw": "c/0/0", "codecs/zlib_fortran": "0.0", "codecs/lz4_nested": "1/0",
		"codecs/gzip_checksum": "c/1/0", "codecs/blosc": "zarr.json",
	} {
		path := filepath.Join(stores, store, file)
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, size := range []int64{info.Size() - 1, 9, 0} {
			if err := os.Truncate(path, size); err != nil {
				t.Fatal(err)
			}
			_, err := Load(Options{Path: filepath.Join(stores, store), Axes: map[bool]string{true: "TX"}[strings.HasPrefix(store, "codecs")]})
			checkError(t, err, "cut short")
		}
	}
}

func TestZarrThatChangesWhileItIsRead(t *testing.T) {
	store := filepath.Join(unpackStores(t), "record2")
	checkError(t, whileUnchanged(store, func() error { return os.Truncate(filepath.Join(store, "u/0.0.0.0"), 1) }), "changed while it was read")
}
