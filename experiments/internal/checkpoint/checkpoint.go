// Package checkpoint stores a model, finished or not, in one safetensors file.
//
// The tensors are float32. The file's metadata holds "format", "version", and under "header" a [Header]
// as JSON, which is enough to rebuild the model.
package checkpoint

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"

	"github.com/nlpodyssey/safetensors"

	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/graphs"
)

// Version is that of the files that Write makes. Decode reads it and every earlier one.
const Version = 2

// Extension ends the name of every checkpoint file.
const Extension = ".safetensors"

const format = "fieldcast-checkpoint"

// A Header says which model a checkpoint holds, and how far it has been trained.
type Header struct {
	Model    string             `json:"model"`
	Settings map[string]string  `json:"settings"` // the config keys that training depends on
	Sized    []string           `json:"sized"`    // those that train.auto_size chose; nil if it was off
	Task     models.Task        `json:"task"`
	Data     *match.Description `json:"data,omitempty"`  // nil in version 1
	Curve    *Curve             `json:"curve,omitempty"` // nil without train.validate
	Progress
}

// A Curve follows a model's error through its training.
type Curve struct {
	Settings score.Settings `json:"settings"` // under which it is measured
	Checks   []Check        `json:"checks"`
}

// A Check is the error of a model's forecasts after so many steps, on a few cases of two splits.
type Check struct {
	Step       int          `json:"step"`
	Train      score.Number `json:"train"`
	Validation score.Number `json:"validation"`
}

// Training returns what the header knows of the training data.
func (h Header) Training() match.Training {
	if h.Data == nil {
		return match.Training{Task: h.Task}
	}
	return match.Training{Task: h.Task, Description: *h.Data}
}

// Progress is how much training a model has had, over all the times that it was resumed.
type Progress struct {
	Step        int     `json:"step"` // steps taken
	Steps       int     `json:"steps"`
	Workers     int     `json:"workers"`
	WallSeconds float64 `json:"wall_seconds"`
	CPUSeconds  float64 `json:"cpu_seconds"`

	// Under train.validate, Kept is the step whose weights did best, and Overfit says that training was stopped early.
	Kept    *int `json:"kept,omitempty"`
	Overfit bool `json:"overfit,omitempty"`
}

// Finished reports whether training has ended.
func (p Progress) Finished() bool { return p.Step >= p.Steps || p.Overfit }

// Write stores the header and the tensors.
func Write(w io.Writer, header Header, tensors []*graphs.Tensor) error {
	views := make(map[string]safetensors.TensorView, len(tensors))
	for _, t := range tensors {
		if _, taken := views[t.Name]; taken {
			return fmt.Errorf("%s has two tensors named %q", header.Model, t.Name)
		}
		data, err := binary.Append(nil, binary.LittleEndian, t.Data)
		if err != nil {
			return err
		}
		if views[t.Name], err = safetensors.NewTensorView(safetensors.F32, shapeOf(t), data); err != nil {
			return fmt.Errorf("tensor %q: %w", t.Name, err)
		}
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	metadata := map[string]string{
		"format": format, "version": strconv.Itoa(Version), "header": string(text), "crc32": checksum(views), "header_crc32": headerChecksum(string(text)),
	}
	return safetensors.SerializeToWriter(views, metadata, w)
}

// A File is a decoded checkpoint.
type File struct {
	Header
	tensors map[string]safetensors.TensorView
}

// Decode reads a checkpoint, which goes on referring to data.
func Decode(data []byte) (*File, error) {
	_, metadata, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, fmt.Errorf("it is truncated, or is not a checkpoint (%w)", err)
	}
	info := metadata.Metadata()
	version, err := strconv.Atoi(info["version"])
	if info["format"] != format || err != nil || version < 1 {
		return nil, errors.New("it is a safetensors file, but not a fieldcast checkpoint")
	}
	if version > Version {
		return nil, fmt.Errorf("it has format version %d and this release reads up to %d, so it needs a newer fieldcast", version, Version)
	}
	all, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, fmt.Errorf("it is damaged (%w)", err)
	}
	file := &File{tensors: map[string]safetensors.TensorView{}}
	for _, named := range all.Tensors() {
		file.tensors[named.Name] = named.TensorView
	}
	if checksum(file.tensors) != info["crc32"] {
		return nil, errors.New("it is damaged (its tensors do not match their checksum)")
	}
	if err := json.Unmarshal([]byte(info["header"]), &file.Header); err != nil {
		return nil, fmt.Errorf("it is damaged (%w)", err)
	}
	if sum, ok := info["header_crc32"]; (ok || file.Data != nil) && sum != headerChecksum(info["header"]) {
		return nil, errors.New("it is damaged (its header does not match its checksum)")
	}
	if version == 1 && file.Model == "enf-plus" {
		for _, key := range version1Sized {
			file.Sized = append(file.Sized, "enf-plus."+key)
		}
	}
	return file, nil
}

// version1Sized lists the keys of enf-plus that train.auto_size could choose in version 1, which did not record them.
var version1Sized = []string{"latents", "width", "ridge", "rollout", "window", "frequency", "many", "few", "points"}

// Restore fills each tensor from the stored one of the same name and shape. An empty tensor takes the
// stored shape, for a model whose sizes follow from its training.
func (f *File) Restore(tensors []*graphs.Tensor) error {
	for _, t := range tensors {
		view, ok := f.tensors[t.Name]
		if ok && len(t.Data) == 0 {
			t.Shape, t.Data = nil, make([]float32, len(view.Data())/4)
			for _, n := range view.Shape() {
				t.Shape = append(t.Shape, int(n)) //nolint:gosec // Decode has held the shape against the data
			}
		}
		if !ok || view.DType() != safetensors.F32 || !slices.Equal(view.Shape(), shapeOf(t)) {
			return fmt.Errorf("the checkpoint of %s lacks the float32 tensor %q of shape %v: train the model again", f.Model, t.Name, t.Shape)
		}
		if _, err := binary.Decode(view.Data(), binary.LittleEndian, t.Data); err != nil {
			return err
		}
	}
	return nil
}

// shapeOf gives a scalar the shape [1], since the safetensors package takes [] to be empty.
func shapeOf(t *graphs.Tensor) []uint64 {
	shape := slices.Repeat([]uint64{1}, max(1, len(t.Shape)))
	for i, n := range t.Shape {
		shape[i] = uint64(n)
	}
	return shape
}

func headerChecksum(text string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text))) }

// checksum adds up the tensors' CRCs, so that their order does not matter.
func checksum(views map[string]safetensors.TensorView) string {
	var sum uint32
	for _, view := range views {
		sum += crc32.ChecksumIEEE(view.Data())
	}
	return fmt.Sprintf("%08x", sum)
}
