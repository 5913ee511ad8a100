package formats

import (
	"os"
	"testing"
)

// FuzzLayouts reads a damaged file under any options, which may fail but must not panic.
func FuzzLayouts(f *testing.F) {
	for name, axes := range map[string]string{"fortran.npy": "NTXY", "channels_first.npy": "NTCXY", "fields.npz": "", "fno.mat": ""} {
		contents, err := os.ReadFile("testdata/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(contents), axes, "u", "::2", "1:")
	}
	f.Fuzz(func(t *testing.T, contents, axes, field, frames, x string) {
		data, err := Load(Options{Path: writeFile(t, "file", contents), Axes: axes, Fields: []string{field}, Select: Selection{T: frames, X: x}})
		if err != nil {
			return
		}
		if first := data.Trajectories[0]; len(first.Values)*data.Dims() != len(first.Times)*len(first.Points)*data.Channels() {
			t.Errorf("read %v as %s", first, Describe(data.Layout))
		}
	})
}
