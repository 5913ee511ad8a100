// Package pictures draws the forecasts of a run beside the truth.
package pictures

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/figures"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// spectrumTrajectories is how many trajectories a spectrum is the mean of.
const spectrumTrajectories = 8

// Draw writes MODEL-SPLIT.png for the first trajectory of each scored split, and MODEL.gif for
// that of the last. It returns the spectra on the last split.
func Draw(ctx context.Context, c *config.Config, data source.Source, subjects []score.Subject, dir string) ([]results.Spectrum, error) {
	var spectra []results.Spectrum
	for _, p := range source.Scored(c, data) {
		set, err := data.Load(ctx, p)
		if err != nil {
			return nil, err
		}
		last := p == source.LastScored(c, data)
		if set = source.Head(set, spectrumTrajectories); !last {
			set = source.Head(set, 1)
		}
		for _, subject := range subjects {
			if subject.Kind.Baseline {
				continue
			}
			name := subject.Kind.Name
			film, truth, predicted, err := filmForecast(ctx, c, subject, set)
			if err == nil && film.Times == nil { // no frame had a value to start from
				continue
			}
			film.Title = fmt.Sprintf("%s, %s trajectory 0: %s", name, p.Split, film.Title)
			if err == nil {
				err = folder.Draw(filepath.Join(dir, fmt.Sprintf("%s-%s.png", name, p.Split)), film.PNG)
			}
			if err == nil && last {
				err = folder.Draw(filepath.Join(dir, name+".gif"), film.GIF)
			}
			if err != nil {
				return nil, err
			}
			if last && truth != nil {
				if spectra == nil {
					spectra = []results.Spectrum{{Name: "truth", Power: truth}}
				}
				spectra = append(spectra, results.Spectrum{Name: name, Power: predicted})
			}
		}
	}
	return spectra, nil
}

// filmForecast returns the film of a model's forecast of a set's first trajectory and, on a grid, the mean
// power of the last frames of all of them.
func filmForecast(ctx context.Context, c *config.Config, subject score.Subject, set *datasets.Set) (film figures.Film, truth, predicted []score.Number, err error) {
	addPower := func(sum []score.Number, t datasets.Trajectory) []score.Number {
		power := forecast.Power(set.Grid, t.Frame(len(t.Times)-1), 0)[:slices.Min(set.Grid)/2+1]
		sum = append(sum, make([]score.Number, len(power)-len(sum))...)
		for k, v := range power {
			sum[k] += score.Number(v / float64(len(set.Trajectories)))
		}
		return sum
	}
	observed := slices.Max(c.Score.Observed)
	times := set.Trajectories[0].Times
	if c.Score.Protocol == "starts" && c.Score.Horizon > 0 {
		subject.Task.Frames = c.Data.History + c.Score.Horizon
		set = firstFrames(set, subject.Task.Frames+c.Score.Horizon)
	}
	set = c.Score.Crop(set, c.Data.History)
	err = c.Score.Equip(subject).Pairs(ctx, set, observed, c.Score.Seed, func(i int, t datasets.Trajectory, f models.Forecast) {
		if i == 0 {
			first := slices.Index(times, t.Times[0])
			film = figures.Film{
				Title: set.Fields[0].Name + ", " + results.Percent(observed).Text + " observed", Layout: set.Layout, Points: t.Points, Times: t.Times,
				Strips: figures.Compare(t.Values, f), Horizon: max(1, subject.Task.Frames-first),
			}
		}
		if set.Grid != nil {
			truth = addPower(truth, t)
			t.Values = f.Values
			predicted = addPower(predicted, t)
		}
	})
	return film, truth, predicted, err
}

// firstFrames returns the start of each trajectory, as a film of a whole record would be too long to follow.
func firstFrames(set *datasets.Set, frames int) *datasets.Set {
	cut := &datasets.Set{Layout: set.Layout}
	for _, t := range set.Trajectories {
		cut.Trajectories = append(cut.Trajectories, t.Window(0, min(frames, len(t.Times))))
	}
	return cut
}
