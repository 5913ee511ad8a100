// Package choice ranks a run's models and baselines on the validation split, and keeps the outcome in validation.json.
package choice

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/internal/blend"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/score"
)

const (
	file    = "validation.json"
	version = 1
)

// Models are ranked and calibrated on as many cases as hold caseValues values, within these bounds.
const (
	minCases, maxCases = 4, 128
	caseValues         = 16 << 20
)

// Cases returns the part of the validation split on which models are ranked and calibrated, and the settings
// with the number of its starts. The set is nil if there is no such split.
func Cases(ctx context.Context, data source.Source, settings score.Settings) (*datasets.Set, score.Settings, error) {
	part := source.Whole(data, solvers.Validation)
	if part.Count = min(part.Count, maxCases); part.Count == 0 {
		return nil, settings, nil
	}
	set, err := data.Load(ctx, part)
	if err != nil {
		return nil, settings, err
	}
	frames := part.Frames
	if settings.Protocol == "starts" {
		frames = cmp.Or(settings.Horizon, frames)
	}
	cases := min(max(caseValues/(frames*len(set.Trajectories[0].Frame(0))), minCases), maxCases)
	settings.Starts = min(cmp.Or(settings.Starts, cases), cases)
	return source.Head(set, cases), settings, nil
}

// Error returns the error by which models and checkpoints are chosen: the geometric mean of [score.Validate] over the
// shares of observed points. In a plain mean the sparsest share, whose errors are far larger, would decide alone.
func Error(ctx context.Context, subject score.Subject, set *datasets.Set, settings score.Settings) (float64, error) {
	shares, mean := subject.Shares(settings.Observed), 1.0
	for _, share := range shares {
		settings.Observed = []float64{share}
		value, err := score.Validate(ctx, subject, set, settings)
		if err != nil || math.IsInf(value, 1) {
			return value, err
		}
		mean *= math.Pow(value, 1/float64(len(shares)))
	}
	return mean, nil
}

// A Choice is what the validation split says of a run. The zero Choice says nothing.
type Choice struct {
	Version int            `json:"version"`
	Ranking []Entry        `json:"ranking"` // the best first
	Blend   []blend.Member `json:"blend,omitempty"`

	Refits runfolder.Checkpoints `json:"-"` // as [ReadRefits] gives them
}

// An Entry is what the validation split says of one model.
type Entry struct {
	Model string       `json:"model"`
	Error score.Number `json:"error"` // as [Error] gives it
	Bands *score.Bands `json:"bands,omitempty"`
}

// Read returns the choice in a run's folder, or the zero Choice if it has none.
func Read(dir string) (c Choice, err error) {
	if path := filepath.Join(dir, file); folder.Exists(path) {
		if err = folder.ReadJSON(path, version, &c); err == nil {
			c.Refits, err = ReadRefits(dir)
		}
	}
	return c, err
}

// Save writes the choice into a run's folder.
func (c Choice) Save(dir string) error { return folder.WriteJSON(filepath.Join(dir, file), c) }

// Bands returns those of a model, or nil.
func (c Choice) Bands(model string) *score.Bands {
	if i := slices.IndexFunc(c.Ranking, func(e Entry) bool { return e.Model == model }); i >= 0 {
		return c.Ranking[i].Bands
	}
	return nil
}

// String lists the errors, as in "fno 0.12, mean 3.4".
func (c Choice) String() string {
	var entries []string
	for _, e := range c.Ranking {
		entries = append(entries, fmt.Sprintf("%s %.3g", c.Describe(e.Model), e.Error))
	}
	return strings.Join(entries, ", ")
}

// Describe names a model, and the members of the blend with their mean weights.
func (c Choice) Describe(model string) string {
	if model != blend.Name {
		return model
	}
	var parts []string
	for _, member := range c.Blend {
		parts = append(parts, fmt.Sprintf("%.2g %s", member.Share(), member))
	}
	return fmt.Sprintf("%s (%s)", model, strings.Join(parts, " + "))
}

// Make ranks and calibrates the subjects on what [Cases] returns. For a record it adds their blend, unless that is one of them.
func Make(ctx context.Context, subjects []score.Subject, set *datasets.Set, settings score.Settings, record bool) (c Choice, err error) {
	c.Version = version
	if record {
		if c.Blend, err = blend.Fit(ctx, subjects, set, settings.Horizon, settings.Starts); err != nil {
			return c, err
		}
	}
	if len(c.Blend) == 0 || len(c.Blend) == 1 && !c.Blend[0].Recent {
		c.Blend = nil
	} else {
		blended, err := blend.New(c.Blend, func(name string) (score.Subject, error) {
			return subjects[slices.IndexFunc(subjects, func(s score.Subject) bool { return s.Kind.Name == name })], nil
		})
		if err != nil {
			return c, err
		}
		subjects = append(slices.Clip(subjects), blended)
	}
	for _, subject := range subjects {
		value, err := Error(ctx, subject, set, settings)
		if err != nil {
			return c, err
		}
		bands, err := score.Calibrate(ctx, subject, set, settings)
		if err != nil {
			return c, err
		}
		c.Ranking = append(c.Ranking, Entry{subject.Kind.Name, score.Number(value), bands})
	}
	slices.SortStableFunc(c.Ranking, func(a, b Entry) int { return cmp.Compare(a.Error, b.Error) })
	return c, nil
}
