package checkpoint

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/graphs"
)

var (
	header  = Header{Model: "toy", Settings: map[string]string{"seed": "1"}, Data: &match.Description{Fingerprint: "f"}, Progress: Progress{Step: 2, Steps: 3}}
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

func TestEveryFlippedBitIsSeen(t *testing.T) {
	whole := encoded(t)
	for bit := range 8 * len(whole) {
		data := bytes.Clone(whole)
		data[bit/8] ^= 1 << (bit % 8)
		got := []*graphs.Tensor{graphs.NewTensor("w", 2, 3), graphs.NewTensor("s")}
		// JSON has other spellings of the same content, such as keys in capitals.
		if file, err := Decode(data); err == nil && file.Restore(got) == nil && (!reflect.DeepEqual(file.Header, header) || !reflect.DeepEqual(got, tensors)) {
			t.Fatalf("bit %d went unseen: %s", bit, data)
		}
	}
}
