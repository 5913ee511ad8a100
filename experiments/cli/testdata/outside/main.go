// Outside is fieldcast with one more model, one more PDE and one more group:
//
//	go run . compare diffusion data.name=fading data.fade=0.3 models=damped damped.rate=0.2 --out runs/fading
package main

import (
	"context"
	"errors"
	"log"
	"math"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/experiments/cli"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

func main() {
	models.Register(models.Definition[dampedSettings]{Name: "damped", Defaults: dampedSettings{Steps: 20, Rate: 0.5}, New: newDamped})
	solvers.Register(solvers.Settings{Name: "fading", Grid: []int{8, 8}, Frames: 6, FrameTime: 1}, fadingConstants{Fade: 0.2}, fading)
	if err := equivariant.RegisterGroup("horizontal", newHorizontal); err != nil {
		log.Fatal(err)
	}
	cli.Main()
}

// dampedSettings are the keys damped.steps and damped.rate.
type dampedSettings struct {
	Steps int     `json:"steps" validate:"min=1" doc:"Training steps."`
	Rate  float64 `json:"rate" validate:"gt=0,max=1" doc:"Learning rate."`
}

// damped is persistence that shrinks by a learned factor in each frame.
type damped struct {
	settings    dampedSettings
	frameTime   float64
	persistence models.Model
	factor      *graphs.Tensor
}

func newDamped(s dampedSettings, task models.Task) (models.Model, error) {
	kind, err := models.Find("persistence")
	if err != nil {
		return nil, err
	}
	persistence, err := kind.New(kind.Defaults(), task)
	return &damped{s, task.FrameTime, persistence, graphs.NewTensor("factor", 1)}, err
}

func (m *damped) Steps() int                { return m.settings.Steps }
func (m *damped) Weights() []*graphs.Tensor { return []*graphs.Tensor{m.factor} }
func (m *damped) State() []*graphs.Tensor   { return m.Weights() }

// Train moves the factor toward the one that best takes a trajectory's first frame to its second.
func (m *damped) Train(train *datasets.Set, step int) (float64, error) {
	t := train.Trajectories[step%len(train.Trajectories)]
	var cross, square float32
	for p, v := range t.Frame(0) {
		cross, square = cross+v*t.Frame(1)[p], square+v*v
	}
	miss := m.factor.Data[0] - cross/square
	m.factor.Data[0] -= float32(m.settings.Rate) * miss
	return float64(miss * miss), nil
}

func (m *damped) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts, err := m.persistence.Forecast(requests)
	for i, f := range forecasts {
		r := requests[i]
		for j := range f.Values {
			lead := r.Times[j*len(r.Times)/len(f.Values)] - r.Seen.Times[len(r.Seen.Times)-1]
			f.Values[j] *= float32(math.Pow(float64(m.factor.Data[0]), lead/m.frameTime))
		}
	}
	return forecasts, err
}

// fadingConstants holds the key data.fade.
type fadingConstants struct {
	Fade float64 `json:"fade" validate:"gt=0" doc:"The rate k of du/dt = -k u."`
}

// fading solves du/dt = -k u on the unit square, from white noise.
func fading(s solvers.Settings, c fadingConstants) solvers.PDE {
	axes := []datasets.Axis{{Name: "x", Max: 1, Periodic: true}, {Name: "y", Max: 1}}
	solve := func(_ context.Context, batch []solvers.Job) error {
		job := batch[0]
		for p := range job.Frames[0] {
			if job.Random != nil {
				job.Frames[0][p] = float32(job.Random.NormFloat64() * math.Exp(-c.Fade*s.WarmUp))
			}
			for k, frame := range job.Frames {
				frame[p] = job.Frames[0][p] * float32(math.Exp(-c.Fade*float64(k)*s.FrameTime))
			}
		}
		return nil
	}
	return solvers.PDE{Layout: datasets.Layout{Axes: axes, Fields: []datasets.Field{{Name: "u"}}}, Solve: solve}
}

// horizontal is the group of shifts along every axis but the last: translation whose layers also see a pose's height.
type horizontal struct {
	equivariant.Group
	none equivariant.Group // sees absolute positions, and the pose's height last of all
}

func newHorizontal(periodic []bool) (equivariant.Group, error) {
	shifts, err1 := equivariant.NewGroup("translation", periodic)
	none, err2 := equivariant.NewGroup("none", periodic)
	return horizontal{shifts, none}, errors.Join(err1, err2)
}

func (g horizontal) Views(poses graphs.Node) graphs.Node {
	absolute := g.none.Views(poses)
	rows := graphs.Dim(absolute, -2)
	return graphs.Concat(-2, g.Group.Views(poses), graphs.Slice(absolute, -2, rows-1, rows))
}
