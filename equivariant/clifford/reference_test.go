package clifford

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// TestCliffordReference compares outputs and gradients with those of Microsoft's cliffordlayers.
func TestCliffordReference(t *testing.T) {
	folder := os.Getenv("FIELDCAST_REFERENCE")
	if folder == "" {
		t.Skip("FIELDCAST_REFERENCE is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "reference", "clifford", "*.safetensors"))
	if len(paths) == 0 {
		t.Fatalf("no cases under %s", folder)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".safetensors"), func(t *testing.T) { readReference(t, path).check(t) })
	}
}

// A reference is one stored case.
type reference struct {
	Layer         string
	G             []int
	KernelSize    []int `json:"kernel_size"`
	Stride        []int
	Dilation      []int
	Padding       []int
	PaddingMode   string `json:"padding_mode"`
	Modes         []int
	GroupSize     int `json:"group_size"`
	Eps, Momentum float64

	algebra Algebra
	tensors map[string]*graphs.Tensor
}

func readReference(t *testing.T, path string) *reference {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	content, err := os.ReadFile(path)
	must(err)
	_, header, err := safetensors.ReadMetadata(content)
	must(err)
	r := &reference{tensors: map[string]*graphs.Tensor{}}
	for key, value := range header.Metadata() {
		if !json.Valid([]byte(value)) {
			quoted, _ := json.Marshal(value)
			value = string(quoted)
		}
		must(json.Unmarshal([]byte(`{"`+key+`":`+value+`}`), r))
	}
	for _, square := range r.G {
		r.algebra.p, r.algebra.q = r.algebra.p+(1+square)/2, r.algebra.q+(1-square)/2
	}
	file, err := safetensors.Deserialize(content)
	must(err)
	for _, stored := range file.Tensors() {
		var shape []int
		for _, n := range stored.TensorView.Shape() {
			shape = append(shape, int(n))
		}
		r.tensors[stored.Name] = graphs.NewTensor(stored.Name, shape...)
		_, err = binary.Decode(stored.TensorView.Data(), binary.LittleEndian, r.tensors[stored.Name].Data)
		must(err)
	}
	return r
}

// axes spells a tensor's axes in the file and in this package: b and B are blades, n and m channels,
// s samples, z the parts of a complex number, and * the grid, the taps or the modes.
func (r *reference) axes(name string) (stored, ours string) {
	norm, fno := strings.HasSuffix(r.Layer, "norm"), r.Layer == "fno"
	switch name = strings.TrimPrefix(name, "d"); {
	case (name == "x" || name == "y") && fno:
		return "sn*", "s*n"
	case name == "x" || name == "y":
		return "sn*b", "s*bn"
	case name == "weight" && fno:
		return "mn*z", "*znm"
	case name == "weight" && norm, name == "running_cov":
		return "bBn", "nbB"
	case name == "weight":
		return "bmn*", "*bnm"
	case name == "scale":
		return "mn*", "*nm"
	case name == "running_mean":
		return "bn", "nb"
	case norm:
		return "nb", "nb"
	default:
		return "bm", "bm"
	}
}

// tensor returns a stored tensor with its axes and blades in this package's order.
func (r *reference) tensor(name string) *graphs.Tensor {
	from := r.tensors[name]
	stored, ours := r.axes(name)
	grid := "0123"[:len(from.Shape)-len(strings.ReplaceAll(stored, "*", ""))]
	stored, ours = strings.ReplaceAll(stored, "*", grid), strings.ReplaceAll(ours, "*", grid)
	shape := make([]int, len(ours))
	for i, axis := range ours {
		shape[i] = from.Shape[strings.IndexRune(stored, axis)]
	}
	to := graphs.NewTensor(name, shape...)
	for flat, indices := range combin.Cartesian(shape) {
		at := 0
		for i, index := range indices {
			if (ours[i] == 'b' || ours[i] == 'B') && !strings.HasSuffix(r.Layer, "norm") {
				index = r.storedBlade(Blade(index))
			}
			at += index * kernels.Size(from.Shape[strings.IndexByte(stored, ours[i])+1:])
		}
		to.Data[flat] = from.Data[at]
	}
	return to
}

// storedBlade returns a blade's index in the files, which sort by grade and then by name.
// A norm knows no blades, and takes the components in the files' order.
func (r *reference) storedBlade(b Blade) (index int) {
	for other := range Blade(r.algebra.Blades()) {
		if other.grade() < b.grade() || other.grade() == b.grade() && other > b {
			index++
		}
	}
	return index
}

func (r *reference) layer(running *layers.Moments) layer {
	var windows layers.Windows
	for i, size := range r.KernelSize {
		windows = append(windows, layers.Window{
			Size: size, Stride: r.Stride[i], Dilation: r.Dilation[i], Padding: r.Padding[i], Periodic: r.PaddingMode == "circular",
		})
	}
	width, noBias := r.tensors["y"].Shape[1], r.tensors["bias"] == nil
	return map[string]layer{
		"linear":    Linear{r.algebra, width, noBias}.Apply,
		"conv":      Conv{r.algebra, width, windows, noBias}.Apply,
		"rotconv":   RotationalConv{width, windows, noBias, r.Eps}.Apply,
		"spectral":  Fourier{r.algebra, width, r.Modes}.Apply,
		"fno":       layers.Spectral{Width: width, Modes: r.Modes}.Apply,
		"groupnorm": layers.GroupNorm{Size: r.GroupSize, Epsilon: r.Eps}.Apply,
		"batchnorm": layers.BatchNorm{Epsilon: r.Eps, Momentum: r.Momentum, Running: running}.Apply,
	}[r.Layer]
}

func (r *reference) check(t *testing.T) {
	x, dy, weights := r.tensor("x"), r.tensor("dy"), graphs.NewWeights(0)
	running := layers.NewMoments("", r.algebra.Blades(), r.tensors["x"].Shape[1])
	got := map[string][]float32{"running_mean": running.Mean.Data, "running_cov": running.Covariance.Data}
	plan, input, err := graphs.Compile(weights, func(s graphs.Scope) graphs.Port {
		input := s.Variable(x.Shape...)
		y := r.layer(running)(s, input.Node)
		got["y"], got["dx"] = s.Output(y), input.Grad
		s.Minimise(graphs.Sum(graphs.Reshape(graphs.Mul(y, s.Constant(dy.Data, dy.Shape...)), -1), 0))
		return input
	})
	if err != nil {
		t.Fatal(err)
	}
	copy(input.Data, x.Data)
	for _, w := range weights.Tensors() {
		copy(w.Data, r.tensor(w.Name).Data)
		got["d"+w.Name] = plan.Grad(w)
	}
	plan.Run()
	for name := range r.tensors {
		if !slices.Contains([]string{"x", "dy", "weight", "bias", "scale"}, name) {
			graphtest.Close(t, name, graphtest.Widen(got[name]), graphtest.Widen(r.tensor(name).Data), 1e-4)
		}
	}
}
