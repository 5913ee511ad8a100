package arrays

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"
)

// FuzzTorch damages the pickle within a sound archive, as the archive's checksum would otherwise hide it.
func FuzzTorch(f *testing.F) {
	for _, name := range []string{"fields", "tensor", "list", "loop"} {
		archive, err := zip.OpenReader("../../testdata/" + name + ".pt")
		if err != nil {
			f.Fatal(err)
		}
		pickled, err := fs.ReadFile(archive, name+"/data.pkl")
		if err != nil || archive.Close() != nil {
			f.Fatal(err)
		}
		f.Add(pickled)
	}
	f.Fuzz(func(t *testing.T, pickled []byte) {
		var file bytes.Buffer
		archive, storage := zip.NewWriter(&file), make([]byte, 1400)
		for name, data := range map[string][]byte{"data.pkl": pickled, "data/0": storage, "data/1": storage, "data/2": storage, "data/3": storage, "data/4": storage} {
			w, err := archive.CreateHeader(&zip.FileHeader{Name: "a/" + name})
			if err == nil {
				_, err = w.Write(data)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if err := archive.Close(); err != nil {
			t.Fatal(err)
		}
		if values, err := readAll(file.Bytes()); err == nil && len(values) > freeBytes {
			t.Errorf("%d bytes gave %d values", len(pickled), len(values))
		}
	})
}
