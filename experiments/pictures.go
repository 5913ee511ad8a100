package experiments

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/figures"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// spectrumTrajectories is how many trajectories a spectrum is the mean of.
const spectrumTrajectories = 8

func draw(path string, picture func(io.Writer) error) error {
	return disk.WriteAtomic(path, func(file *os.File) error { return picture(file) })
}

// drawForecasts writes MODEL-SPLIT.png for the first trajectory of each scored split, and MODEL.gif for
// that of the last. It returns the spectra on the last split.
func drawForecasts(ctx context.Context, c *config.Config, data source, subjects []score.Subject, dir string) ([]score.Spectrum, error) {
	var spectra []score.Spectrum
	for _, p := range scoredParts(c, data) {
		set, err := data.load(ctx, p)
		if err != nil {
			return nil, err
		}
		last := p == probedPart(c, data)
		if set = head(set, spectrumTrajectories); !last {
			set = head(set, 1)
		}
		for _, subject := range subjects {
			if subject.Kind.Baseline {
				continue
			}
			name := subject.Kind.Name
			film, truth, forecast, err := shoot(ctx, c, subject, set)
			film.Title = fmt.Sprintf("%s, %s trajectory 0: %s", name, p.split, film.Title)
			if err == nil {
				err = draw(filepath.Join(dir, fmt.Sprintf("%s-%s.png", name, p.split)), film.PNG)
			}
			if err == nil && last {
				err = draw(filepath.Join(dir, name+".gif"), film.GIF)
			}
			if err != nil {
				return nil, err
			}
			if last && truth != nil {
				if spectra == nil {
					spectra = []score.Spectrum{{Name: "truth", Power: truth}}
				}
				spectra = append(spectra, score.Spectrum{Name: name, Power: forecast})
			}
		}
	}
	return spectra, nil
}

// shoot returns the film of a model's forecast of a set's first trajectory and, on a grid, the mean
// power of the last frames of all of them.
func shoot(ctx context.Context, c *config.Config, subject score.Subject, set *datasets.Set) (film figures.Film, truth, forecast []score.Number, err error) {
	addPower := func(sum []score.Number, t datasets.Trajectory) []score.Number {
		power := score.Power(set.Grid, t.Frame(len(t.Times)-1), 0)[:slices.Min(set.Grid)/2+1]
		sum = append(sum, make([]score.Number, len(power)-len(sum))...)
		for k, v := range power {
			sum[k] += score.Number(v / float64(len(set.Trajectories)))
		}
		return sum
	}
	observed := slices.Max(c.Score.Observed)
	err = subject.Pairs(ctx, set, observed, c.Score.Seed, func(i int, t datasets.Trajectory, f models.Forecast) {
		if i == 0 {
			film = figures.Film{
				Title: set.Fields[0].Name + ", " + Percent(observed).Text + " observed", Layout: set.Layout, Points: t.Points, Times: t.Times,
				Strips: figures.Compare(t.Values, f), Horizon: subject.Task.Frames - subject.Task.History + 1,
			}
		}
		if set.Grid != nil {
			truth = addPower(truth, t)
			t.Values = f.Values
			forecast = addPower(forecast, t)
		}
	})
	return film, truth, forecast, err
}

// ErrorChart plots each model's error against time, on the last split that was scored.
func (r *Results) ErrorChart() figures.Chart {
	chart := figures.Chart{X: "frames after the last one seen", Y: "MSE"}
	if len(r.Rows) == 0 {
		return chart
	}
	split := r.Rows[len(r.Rows)-1].Split
	chart.Title = "Error against time, " + split + " split"
	for _, line := range Distinct(r.Rows, LineOf) {
		curve := figures.Curve{Name: line.Model + " " + Percent(line.Observed).Text, Group: line.Model}
		for _, row := range r.Rows {
			if LineOf(row) != line || row.Split != split || row.Part != "" || row.Window == "one-step" {
				continue
			}
			first := 0
			switch row.Window {
			case "out":
				chart.Mark, chart.MarkAt = "training horizon", float64(len(curve.X))-0.5
			case "rollout":
				first = 1
			}
			for _, mse := range row.ByFrame {
				curve.X, curve.Y = append(curve.X, float64(first+len(curve.X))), append(curve.Y, float64(mse))
			}
		}
		chart.Curves = append(chart.Curves, curve)
	}
	return chart
}
