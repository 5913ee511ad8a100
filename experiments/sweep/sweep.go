package sweep

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/preflight"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/sweepfolder"
)

// maxRuns is also the size of Slurm's job arrays, unless a site changes it.
const maxRuns = 1000

// A Sweep is a list of runs, and the folder that holds them.
type Sweep struct{ plan *sweepfolder.Plan }

// Open reads the sweep in a folder.
func Open(dir string) (*Sweep, error) {
	plan, err := sweepfolder.Open(dir)
	return &Sweep{plan}, err
}

// Plan returns the sweep that overrides such as "seed=0,1,2" describe, having checked every run of it.
// It writes nothing. Commas separate values, except inside brackets or after a backslash:
// "models=[enf,dino]" sets a list, and "models=[enf],[enf,dino]" sweeps two.
func Plan(ctx context.Context, lab experiments.Lab, dir, source string, overrides ...string) (*Sweep, error) {
	base, err := config.Read(source)
	if err != nil {
		return nil, err
	}
	s := &Sweep{sweepfolder.New(dir, lab.Command)}
	combinations, err := s.expand(overrides)
	if err != nil {
		return nil, err
	}
	var trained []string
	for _, combination := range combinations {
		c, err := base.With(combination...)
		if err != nil {
			return nil, err
		}
		c.Train.Subsets, c.Train.TryGrid = nil, false // a sweep varies data.train and the models itself
		run, err := s.plan.Add(keys.Of(&c).Values())
		if err != nil {
			return nil, err
		}
		stored := s.plan.Checkpoints(*run)
		for _, file := range stored {
			file.Sized = nil // to its runs, a sweep's sizes are given: only sweep.json records them
		}
		data, err := preflight.Open(ctx, progress.Log{Writer: lab.Log}, &c, stored)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.plan.Label(*run), err)
		}
		data.Close()
		run.KeepSizes(&c)
		trained = append(trained, c.Models...)
	}
	for _, key := range s.plan.Keys {
		if model := sweepfolder.ModelOf(key); model != "" && !slices.Contains(trained, model) {
			return nil, fmt.Errorf("%s varies, but no run trains %s: add it to models", key, model)
		}
	}
	if err := s.plan.TakeFingerprints(); err != nil {
		return nil, err
	}
	return s, s.plan.ContinueOld()
}

// expand sets the keys that vary, and returns the overrides of each run. The last key runs fastest.
func (s *Sweep) expand(overrides []string) ([][]string, error) {
	combinations := [][]string{nil}
	var given []string
	for _, override := range overrides {
		key, text, err := keys.Split(override)
		if err != nil {
			return nil, err
		}
		if slices.Contains(given, key) {
			return nil, fmt.Errorf("%s is given twice: list all its values at once, as %[1]s=a,b", key)
		}
		given = append(given, key)
		values := splitValues(text)
		if len(values) > 1 {
			s.plan.Keys = append(s.plan.Keys, key)
		}
		if len(combinations)*len(values) > maxRuns {
			return nil, fmt.Errorf("%s takes the sweep past %d runs: list fewer values, or make several sweeps", key, maxRuns)
		}
		var longer [][]string
		for _, combination := range combinations {
			for _, value := range values {
				longer = append(longer, append(slices.Clone(combination), key+"="+value))
			}
		}
		combinations = longer
	}
	return combinations, nil
}

// A value is a run of bracketed lists, escaped commas and other characters.
var valuePattern = regexp.MustCompile(`(?:\[[^]]*]|\\,|[^,])+`)

func splitValues(text string) []string {
	values := valuePattern.FindAllString(text, -1)
	for i, value := range values {
		values[i] = strings.ReplaceAll(value, `\,`, ",")
	}
	if values == nil {
		return []string{""}
	}
	return values
}
