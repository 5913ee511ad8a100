package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
)

func TestExportHoldsAStepThatLowersTheLoss(t *testing.T) {
	for _, w := range workloads {
		t.Run(w.model, func(t *testing.T) {
			// Only a short step is sure to go downhill.
			short := []string{w.model + ".batch=2", w.model + ".rate=1e-5", "enf.latent_rate=1e-5", "dino.code_rate=1e-5", "dino.decoder_rate=1e-5"}
			model, path := onNoise(t, w.model, 1, short...), filepath.Join(t.TempDir(), "step")
			if err := model.export(path); err != nil {
				t.Fatal(err)
			}
			data, _ := os.ReadFile(path)
			_, metadata, err := safetensors.ReadMetadata(data)
			if err != nil {
				t.Fatal(err)
			}
			var r record
			if err := json.Unmarshal([]byte(metadata.Metadata()["record"]), &r); err != nil || r.Model != w.model || r.Losses[1] >= r.Losses[0] {
				t.Errorf("the record has the model %q and the losses %v (%v)", r.Model, r.Losses, err)
			}
			file, _ := safetensors.Deserialize(data)
			want := []string{"batch/mask"}
			for _, weight := range model.Weights() {
				want = append(want, "weights/"+weight.Name, "gradients/"+weight.Name)
			}
			for _, name := range want {
				if !slices.Contains(file.Names(), name) {
					t.Errorf("%s is missing", name)
				}
			}
		})
	}
}

func TestRatioIsToTheFastestPeerThatRan(t *testing.T) {
	var got []string
	for _, cell := range comparison("dino", 10, []float64{80, 0, 25, 40}) {
		got = append(got, cell.Text)
	}
	if want := []string{"dino", "10.0", "80.0", "", "25.0", "40.0", "2.5x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"unet":                        `unknown workload "unet"`,
		"ns_solver":                   "--yardstick",
		"dino --peers numpy":          `unknown peer "numpy"`,
		"dino --python no/python":     "--python",
		"kernels --yardstick no/file": "--yardstick",
		"--child":                     "one model",
	} {
		cmd := newCommand()
		cmd.SetArgs(strings.Fields(args))
		cmd.SetErr(&bytes.Buffer{})
		if err := cmd.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a mention of %s", args, err, want)
		}
	}
}
