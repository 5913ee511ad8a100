// Package toytest gives tests a model that trains in microseconds, and a dataset to match.
package toytest

import (
	"log"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

// Steps is the length of the toy's training.
const Steps = 40

// DivergingSeed makes the toy's loss NaN half way through training.
const DivergingSeed = 13

// OnStep is called before each training step, unless it is nil.
var OnStep func(step int)

// ExtraSize is added to the size that the toy chooses for itself.
var ExtraSize int

type settings struct {
	Size int `json:"size"` // without effect; AutoSize makes it the number of training trajectories
}

// Main is for TestMain. It registers the toy, and runs the tests with a data cache of their own.
func Main(m *testing.M) {
	Register()
	cache, err := os.MkdirTemp("", "fieldcast-cache")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("FIELDCAST_CACHE", cache)
	m.Run()
}

// Overrides returns those that make a diffusion preset tiny and train the toy, followed by more.
func Overrides(more ...string) []string {
	return append([]string{
		"data.grid=[12,12]", "data.frames=6", "data.supervised=3", "data.train=6", "data.validation=2", "data.test=3",
		"score.observed=[1,0.5]", "models=[toy]",
	}, more...)
}

// Register adds the model "toy": persistence that decays at a learned rate.
func Register() {
	autoSize := func(s *settings, _ models.Task, train *datasets.Set, _ func(string) bool) {
		s.Size = len(train.Trajectories) + ExtraSize
	}
	models.Register(models.Definition[settings]{Name: "toy", AutoSize: autoSize, New: func(_ settings, task models.Task) (models.Model, error) {
		kind, err := models.Find("persistence")
		if err != nil {
			return nil, err
		}
		persistence, err := kind.New(kind.Defaults(), task)
		return &toy{persistence, task, graphs.NewTensor("rate"), graphs.NewTensor("momentum", 1)}, err
	}})
}

type toy struct {
	persistence    models.Model
	task           models.Task
	rate, momentum *graphs.Tensor
}

func (m *toy) Steps() int                { return Steps }
func (m *toy) Weights() []*graphs.Tensor { return []*graphs.Tensor{m.rate} }
func (m *toy) State() []*graphs.Tensor   { return []*graphs.Tensor{m.rate, m.momentum} }

// Train regresses the last frame of a random trajectory on its first.
func (m *toy) Train(train *datasets.Set, step int) (float64, error) {
	if OnStep != nil {
		OnStep(step)
	}
	if m.task.Seed == DivergingSeed && step == Steps/2 {
		return math.NaN(), nil
	}
	t := train.Trajectories[rand.New(rand.NewPCG(m.task.Seed, uint64(step))).IntN(len(train.Trajectories))]
	last := len(t.Times) - 1
	var cross, square float64
	for p, v := range t.Frame(0) {
		cross, square = cross+float64(v*t.Frame(last)[p]), square+float64(v*v)
	}
	miss := float64(m.rate.Data[0]) + math.Log(cross/square)/(t.Times[last]-t.Times[0])
	m.momentum.Data[0] = 0.5*m.momentum.Data[0] + float32(miss)
	m.rate.Data[0] -= 0.1 * m.momentum.Data[0]
	return miss * miss, nil
}

func (m *toy) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts, err := m.persistence.Forecast(requests)
	for i, f := range forecasts {
		r := requests[i]
		for j := range f.Values {
			f.Values[j] *= float32(math.Exp(-float64(m.rate.Data[0]) * r.Times[j*len(r.Times)/len(f.Values)]))
		}
		for _, t := range r.Times {
			sin, cos := math.Sincos(t)
			pose := models.Pose{Position: make([]float32, m.task.Layout.Dims()), Heading: []float32{float32(cos), float32(sin)}}
			forecasts[i].Poses = append(forecasts[i].Poses, []models.Pose{pose})
		}
	}
	return forecasts, err
}
