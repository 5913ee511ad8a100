package arrays

import (
	"archive/zip"
	"io/fs"
	"slices"
	"testing"
	"testing/fstest"
)

// A box may start and end within chunks, as it does if they are larger than a block.
func TestZarrBoxAcrossChunks(t *testing.T) {
	file, err := listZarr(fstest.MapFS{
		".zarray": {Data: []byte(`{"shape": [3, 3], "chunks": [2, 2], "dtype": "|u1", "fill_value": 9}`)},
		".zattrs": {Data: []byte(`{"missing_value": NaN, "note": "NaN \" NaN"}`)},
		"0.0":     {Data: []byte{0, 1, 3, 4}}, "0.1": {Data: []byte{2, 0, 5, 0}}, "1.0": {Data: []byte{6, 7, 0, 0}},
	})
	if err != nil {
		t.Fatal(err)
	}
	read, err := file.Arrays[0].open()
	values := make([]float64, 4)
	if err == nil {
		err = read([]int{1, 1}, []int{2, 2}, values)
	}
	if note := file.Arrays[0].Text("note"); err != nil || !slices.Equal(values, []float64{4, 5, 7, 9}) || note != `NaN " NaN` {
		t.Errorf("read %v with the note %q, %v", values, note, err)
	}
}

// FuzzZarr reads an array of any metadata and first chunk, which may fail but must not panic.
func FuzzZarr(f *testing.F) {
	archive, err := zip.OpenReader("../../testdata/stores.zip")
	if err != nil {
		f.Fatal(err)
	}
	defer archive.Close()
	for _, array := range []string{"record2/u", "record3/u", "codecs/lz4_split", "codecs/zstd_bits", "codecs/zlib_fortran", "codecs/blosc"} {
		var files [][]byte // the metadata, and then a chunk
		for _, name := range []string{".zarray", "zarr.json", "0.0", "c/0/0", "0.0.0.0", "c/0/0/0/0"} {
			if data, err := fs.ReadFile(archive, array+"/"+name); err == nil {
				files = append(files, data)
			}
		}
		f.Add(files[0], files[1])
	}
	f.Fuzz(func(t *testing.T, metadata, chunk []byte) {
		for _, name := range []string{".zarray", "zarr.json"} {
			first := &fstest.MapFile{Data: chunk}
			file, err := listZarr(fstest.MapFS{name: {Data: metadata}, "0.0": first, "c/0/0": first, "0.0.0.0": first, "c/0/0/0/0": first})
			if err != nil || file.check(len(chunk)) != nil || len(file.Arrays) == 0 || file.Arrays[0].Len() > 1<<16 {
				continue
			}
			if values, err := file.Arrays[0].Values(); err == nil && len(values) != file.Arrays[0].Len() {
				t.Errorf("the shape %v gave %d values", file.Arrays[0].Shape, len(values))
			}
		}
	})
}
