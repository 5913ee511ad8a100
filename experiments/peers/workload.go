package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

// A workload is one kind of training step: a model at a preset's sizes, with plain AdamW.
type workload struct {
	model, preset string
	overrides     []string
	rollout       bool // JAX can scan it or unroll it
}

var workloads = []workload{
	{"enf", "navier-stokes", []string{"enf.soap=false", "enf.field_share=0", "enf.joint_share=1"}, true},
	{"enf-plus", "navier-stokes", []string{"enf-plus.soap=false", "enf-plus.sparse_share=0"}, true},
	{"dino", "navier-stokes", nil, true},
	{"cresnet", "smoke", []string{"cresnet.soap=false"}, false},
	{"cfno", "smoke", []string{"cfno.soap=false"}, false},
}

func findWorkload(name string) (workload, bool) {
	i := slices.IndexFunc(workloads, func(w workload) bool { return w.model == name })
	return workloads[max(i, 0)], i >= 0
}

// A trainee is an untrained model and its data.
type trainee struct {
	models.Model
	name   string
	config config.Config
	set    *datasets.Set
	task   models.Task
}

// A source gives the training trajectories that a config describes.
type source func(ctx context.Context, data config.Data) (datasets.Set, error)

func solved(ctx context.Context, data config.Data) (datasets.Set, error) {
	return solvers.Request{Settings: data.Settings, Split: solvers.Train, Count: data.Train, Frames: data.Supervised}.Load(ctx)
}

func (w workload) build(ctx context.Context, load source, workers int, overrides ...string) (t trainee, err error) {
	t.name = w.model
	if t.config, err = config.Load(w.preset, slices.Concat([]string{"data.train=32"}, w.overrides, overrides)...); err != nil {
		return t, err
	}
	set, err := load(ctx, t.config.Data)
	kind, unknown := models.Find(w.model)
	if err := errors.Join(err, unknown); err != nil {
		return t, err
	}
	t.set, t.task = &set, models.NewTask(&set, len(set.Trajectories[0].Times), t.config.Data.History)
	t.task.Workers = workers
	t.Model, err = kind.New(t.config.Settings[w.model], t.task)
	return t, err
}

// stepper returns a function that takes the next training step, from the middle of the schedule on.
func (t trainee) stepper() func() error {
	step := t.Steps() / 2
	return func() error {
		step = (step + 1) % t.Steps()
		_, err := t.Train(t.set, step)
		return err
	}
}

// A record is what a peer needs to know of a step, besides its arrays.
type record struct {
	Model    string     `json:"model"`
	Settings any        `json:"settings"`
	Anneal   float64    `json:"anneal"` // the step's share of each learning rate
	Losses   [2]float64 `json:"losses"` // on the same batch, before and after the update
}

var optimiserState = regexp.MustCompile(`/(first|second|counts?)(/|$)`)

// export writes one step of a one-worker model as safetensors: weights/, batch/, gradients/ and a record.
func (t trainee) export(path string) error {
	// A few steps move biases and latents off zero, where they would hide a peer's mistakes.
	step := t.Steps() / 2
	for range 3 {
		if _, err := t.Train(t.set, step); err != nil {
			return err
		}
	}
	for _, state := range t.State() {
		if optimiserState.MatchString(state.Name) && !slices.Contains(t.Weights(), state) {
			clear(state.Data)
		}
	}

	views := map[string]safetensors.TensorView{}
	var errs []error
	add := func(name string, shape []int, values []float32) {
		var sizes []uint64
		for _, n := range shape {
			sizes = append(sizes, uint64(n))
		}
		data, _ := binary.Append(nil, binary.LittleEndian, values) // floats always encode
		view, err := safetensors.NewTensorView(safetensors.F32, sizes, data)
		views[name], errs = view, append(errs, err)
	}
	for _, w := range t.Weights() {
		add("weights/"+w.Name, w.Shape, w.Data)
	}
	before, err := t.Train(t.set, step)
	if err != nil {
		return err
	}
	plan, batch, err := models.Trace(t.Model)
	if err != nil {
		return err
	}
	for _, input := range batch {
		add("batch/"+input.Name, input.Shape, input.Data)
	}
	for _, w := range t.Weights() {
		add("gradients/"+w.Name, w.Shape, plan.Grad(w))
	}
	after, err := t.Train(t.set, step)
	text, unwritable := json.Marshal(record{t.name, t.config.Settings[t.name], graphs.Cosine(step, t.Steps()), [2]float64{before, after}})
	if err := errors.Join(append(errs, err, unwritable)...); err != nil {
		return fmt.Errorf("exporting %s: %w", t.name, err)
	}
	return disk.WriteAtomic(path, func(f *os.File) error {
		return safetensors.SerializeToWriter(views, map[string]string{"record": string(text)}, f)
	})
}
