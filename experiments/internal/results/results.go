// Package results keeps what scoring found in results.json, and lays it out as tables and charts.
package results

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/probe"
	"github.com/fieldcast/fieldcast/experiments/score"
)

const (
	resultsFile = "results.json"
	version     = 2 // adds the metric, skill and coverage of a row, and its counts of trajectories
)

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
	probe.Findings
	Spectra  []Spectrum        `json:"spectra,omitempty"`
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

// New returns results without rows, for a config that a command line runs on this machine.
func New(c *config.Config, command []string) *Results {
	return &Results{Version: version, Program: machine.Version(), Command: command, Machine: machine.Describe(), Settings: keys.Of(c).Values()}
}

// Read reads the results in a folder, and those of its subsets.
func Read(dir string) (*Results, error) {
	r, err := readResults(dir)
	if err != nil {
		return r, err
	}
	return r, r.readSubsets(dir)
}

func readResults(dir string) (*Results, error) {
	var r Results
	return &r, folder.ReadJSON(filepath.Join(dir, resultsFile), version, &r)
}

// Config returns the config under which the results were found.
func (r *Results) Config() (config.Config, error) { return config.FromValues(r.Settings) }

// Save writes r and its chart into a folder. The rows there of other models stay, if they were scored in the same way,
// so that a table can be put together a model at a time. Results scored in another way are set aside.
func (r Results) Save(dir string) error {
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
	if err := folder.Draw(filepath.Join(dir, "error.png"), r.ErrorChart().PNG); err != nil {
		return err
	}
	return folder.WriteJSON(filepath.Join(dir, resultsFile), r) // last, because it marks the run as finished
}

// setAside renames a folder's results to the first of results-1.json, results-2.json, ... that is free.
func setAside(dir string) error {
	for n := 1; ; n++ {
		if path := filepath.Join(dir, fmt.Sprintf("results-%d.json", n)); !folder.Exists(path) {
			return os.Rename(filepath.Join(dir, resultsFile), path)
		}
	}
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

// A Spectrum is the power of the first channel of a last frame, by wavenumber.
type Spectrum struct {
	Name  string         `json:"name"` // a model, or "truth"
	Power []score.Number `json:"power"`
}

// CheckSettings refuses a folder whose results come from other settings than c, but for the keys that may change.
func CheckSettings(c *config.Config, dir string, mayChange func(old *config.Config, key string) bool) error {
	if !In(dir) {
		return nil
	}
	old, err := readResults(dir)
	if err != nil {
		return err
	}
	was, err := old.Config()
	if err != nil {
		return err
	}
	fixed := slices.DeleteFunc(keys.Of(c), func(k keys.Key) bool { return mayChange(&was, k.Name) })
	return folder.RefuseChange(dir, "results", fixed.Differences(keys.Of(&was)))
}

// In reports whether a folder holds results.
func In(dir string) bool { return folder.Exists(filepath.Join(dir, resultsFile)) }

// scoredLike reports whether older results have the same data and the same score settings.
func (r *Results) scoredLike(old *Results) bool {
	now, err := r.Config()
	was, unreadable := old.Config()
	changed := keys.Of(&now).Changed(keys.Of(&was))
	return err == nil && unreadable == nil && len(changed.In("data"))+len(changed.In("score")) == 0
}
