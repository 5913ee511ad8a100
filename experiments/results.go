package experiments

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/score"
)

const resultsVersion = 1

// Results are what scoring a run found: the content of results.json.
type Results struct {
	Version     int         `json:"version"` // of this format
	Program     string      `json:"program"` // the version of fieldcast
	Command     []string    `json:"command"`
	Machine     string      `json:"machine"`
	WallSeconds float64     `json:"wall_seconds"` // of that command alone
	CPUSeconds  float64     `json:"cpu_seconds"`
	Models      []Trained   `json:"models"`
	Rows        []score.Row `json:"rows"`
	Probes
	Spectra  []score.Spectrum  `json:"spectra,omitempty"`
	Settings map[string]string `json:"settings"` // every config key

	Subsets []*Results `json:"-"` // one for each of train.subsets, stored in its own folder
}

// Trained says how large a model is and what it cost.
type Trained struct {
	Name       string `json:"name"`
	Parameters int    `json:"parameters"`
	checkpoint.Progress
	ScoringSeconds float64 `json:"scoring_seconds"`
}

// ReadResults reads the results in a folder, and those of its subsets.
func ReadResults(dir string) (*Results, error) {
	r, err := readResults(dir)
	if err != nil {
		return r, err
	}
	return r, r.readSubsets(dir)
}

func readResults(dir string) (*Results, error) {
	var r Results
	return &r, ReadJSON(filepath.Join(dir, resultsFile), resultsVersion, &r)
}

// Config returns the config under which the results were found.
func (r *Results) Config() (config.Config, error) { return config.FromValues(r.Settings) }

// save writes r and its chart into a folder. The rows there of other models stay, if they were scored in the same way,
// so that a table can be put together a model at a time. Results scored in another way are set aside.
func (r Results) save(dir string) error {
	if old, err := readResults(dir); err == nil && !r.scoredLike(old) {
		if err := setAside(dir); err != nil {
			return err
		}
	} else if err == nil {
		r.Settings = maps.Clone(r.Settings)
		for _, model := range old.Models {
			if !slices.ContainsFunc(r.Models, func(m Trained) bool { return m.Name == model.Name }) {
				r.keep(old, model)
			}
		}
	}
	if err := draw(filepath.Join(dir, "error.png"), r.ErrorChart().PNG); err != nil {
		return err
	}
	return WriteJSON(filepath.Join(dir, resultsFile), r) // last, because it marks the run as finished
}

// setAside renames a folder's results to the first of results-1.json, results-2.json, ... that is free.
func setAside(dir string) error {
	for n := 1; ; n++ {
		if path := filepath.Join(dir, fmt.Sprintf("results-%d.json", n)); !exists(path) {
			return os.Rename(filepath.Join(dir, resultsFile), path)
		}
	}
}

func (r *Results) scoredLike(old *Results) bool {
	for key, value := range old.Settings {
		if (strings.HasPrefix(key, "score.") || strings.HasPrefix(key, "data.")) && r.Settings[key] != value {
			return false
		}
	}
	return true
}

// keep copies all that older results say of one model.
func (r *Results) keep(old *Results, model Trained) {
	r.Models = append([]Trained{model}, r.Models...)
	others := slices.DeleteFunc(slices.Clone(old.Rows), func(row score.Row) bool { return row.Model != model.Name })
	r.Rows = append(others, r.Rows...)
	for key, value := range old.Settings {
		if strings.HasPrefix(key, model.Name+".") {
			r.Settings[key] = value
		}
	}
}
