package report

import (
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"

	"github.com/fieldcast/fieldcast/experiments/internal/figures"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/score"
)

func (p *page) describeRun(dir string) error {
	found, err := results.Read(dir)
	if err != nil {
		return err
	}
	c, err := found.Config()
	if err != nil {
		return err
	}
	p.Title, p.Note = "Forecasts of "+found.Dataset(), provenance(found)
	p.add(section{Title: "Results", Tables: found.Tables()})
	p.add(section{Title: "Curves", Pictures: p.curves(dir, found)})
	p.add(section{Title: "Forecasts", Pictures: forecasts(dir, found, true)})
	p.add(section{
		Title: "To reproduce", Code: shellescape.QuoteCommand(found.Command),
		Folded: []section{{Title: "The resolved config", Code: string(keys.Of(&c).YAML())}},
	})
	return nil
}

func provenance(found *results.Results) string {
	return "fieldcast " + found.Program + " on " + found.Machine
}

func (p *page) curves(dir string, found *results.Results) []picture {
	losses := lossChart()
	for _, m := range found.Models {
		losses.Curves = appendLoss(losses.Curves, dir, m.Name, m.Name)
	}
	spectra := figures.Chart{Title: "Spectrum of the last frame", X: "wavenumber", Y: "power", LogX: true}
	for _, spectrum := range found.Spectra {
		curve := figures.Curve{Name: spectrum.Name, Group: spectrum.Name}
		for k, power := range spectrum.Power {
			curve.X, curve.Y = append(curve.X, float64(k)), append(curve.Y, float64(power))
		}
		spectra.Curves = append(spectra.Curves, curve)
	}
	return p.draw(found.ErrorChart(), losses, validationChart(dir), spectra)
}

// validationChart follows the forecasts of each model that was validated through its training.
func validationChart(dir string) figures.Chart {
	chart := figures.Chart{Title: "Forecast error during training", X: "step", Y: "error"}
	checkpoints, _ := runfolder.ReadCheckpoints(os.DirFS(dir), dir) // results may stand without them
	for _, name := range checkpoints.Models() {
		if curve := checkpoints[name].Curve; curve != nil {
			validation, train := figures.Curve{Name: name + ", validation", Group: name}, figures.Curve{Name: name + ", train", Group: name}
			for _, check := range curve.Checks {
				validation.X, validation.Y = append(validation.X, float64(check.Step)), append(validation.Y, float64(check.Validation))
				train.X, train.Y = validation.X, append(train.Y, float64(check.Train))
			}
			chart.Curves = append(chart.Curves, validation, train)
		}
	}
	return chart
}

func lossChart() figures.Chart { return figures.Chart{Title: "Training loss", X: "step", Y: "loss"} }

// appendLoss adds the curve of a model's log, if the folder has one.
func appendLoss(curves []figures.Curve, dir, model, name string) []figures.Curve {
	curve := figures.Curve{Name: name, Group: name}
	for _, m := range runfolder.ReadMetrics(dir, model) {
		curve.X, curve.Y = append(curve.X, float64(m.Step)), append(curve.Y, m.Loss)
	}
	if curve.X == nil {
		return curves
	}
	return append(curves, curve)
}

// forecasts returns the animations that a run drew and, if asked, its still pictures too.
func forecasts(dir string, found *results.Results, stills bool) []picture {
	var pictures []picture
	add := func(title, name string) {
		content, _ := os.ReadFile(filepath.Join(dir, filepath.Base(name))) // baselines have no pictures
		pictures = append(pictures, embed(title, filepath.Ext(name) == ".gif", content)...)
	}
	splits := results.Distinct(found.Rows, func(row score.Row) string { return row.Split })
	for _, m := range found.Models {
		add(m.Name+", animated", m.Name+".gif")
	}
	for _, m := range found.Models {
		for _, split := range splits {
			if stills {
				add(fmt.Sprintf("%s on the %s split", m.Name, split), fmt.Sprintf("%s-%s.png", m.Name, split))
			}
		}
	}
	return pictures
}
