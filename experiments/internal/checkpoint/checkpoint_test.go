package checkpoint

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

var (
	header  = Header{Model: "toy", Settings: map[string]string{"seed": "1"}, Progress: Progress{Step: 2, Steps: 3}}
	tensors = []*graphs.Tensor{{Name: "w", Shape: []int{2, 3}, Data: []float32{1, -2, 3, 1e-40, 5, 6}}, {Name: "s", Data: []float32{7}}}
)

func encoded(t testing.TB) []byte {
	var file bytes.Buffer
	if err := Write(&file, header, tensors); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestRoundTrip(t *testing.T) {
	file, err := Decode(encoded(t))
	if err != nil {
		t.Fatal(err)
	}
	got := []*graphs.Tensor{graphs.NewTensor("w", 2, 3), graphs.NewTensor("s")}
	if err := file.Restore(got); err != nil || !reflect.DeepEqual(got, tensors) || !reflect.DeepEqual(file.Header, header) {
		t.Errorf("got %v, %v and %v (%v)", file.Header, got[0], got[1], err)
	}
	if file.Restore([]*graphs.Tensor{graphs.NewTensor("w", 3, 2)}) == nil {
		t.Error("restored a tensor of another shape")
	}
}

func TestDamagedAndForeignFilesAreRefused(t *testing.T) {
	whole := encoded(t)
	for n := range whole {
		if _, err := Decode(whole[:n]); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("%d of %d bytes: got %v", n, len(whole), err)
		}
	}
	foreign, err := safetensors.Serialize(map[string]safetensors.TensorView{}, map[string]string{"format": "pt"})
	if err != nil {
		t.Fatal(err)
	}
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-1] ^= 1
	for want, data := range map[string][]byte{
		"not a fieldcast checkpoint": foreign,
		"checksum":                   flipped,
		"newer fieldcast":            bytes.Replace(whole, []byte(`"version":"2"`), []byte(`"version":"9"`), 1),
	} {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := Decode(data); (file == nil) == (err == nil) {
			t.Errorf("got %v with the error %v", file, err)
		}
	})
}

func TestAScaleOfVersion1StillMatchesItsData(t *testing.T) {
	layout := datasets.Layout{Axes: make([]datasets.Axis, 2), Fields: []datasets.Field{{}, {Vector: true}}}
	file := File{Header: Header{Task: models.Task{Scale: models.Scale{Mean: []float32{7, 0, 0}, Spread: []float32{1, 5, 5}}}}}
	for mean, want := range map[[3]float32]bool{{7, 3, -3}: true, {8, 3, -3}: false, {7, 3, 1}: false} {
		if file.HasScaleOf(models.Task{Layout: layout, Scale: models.Scale{Mean: mean[:], Spread: []float32{0, 4, 4}}}) != want {
			t.Errorf("with the means %v, want %v", mean, want)
		}
	}
}
