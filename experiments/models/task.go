package models

import (
	"time"

	"github.com/fieldcast/fieldcast/datasets"
)

// A Task is all that a model needs to know of its data to be built. It travels in the checkpoint.
type Task struct {
	Layout       datasets.Layout `json:"layout"`
	Lines        [][]float32     `json:"lines,omitempty"` // [axis][index]: the training grid, as its points have it
	Scale        Scale           `json:"scale"`
	Trajectories int             `json:"trajectories"`     // in the training split
	Frames       int             `json:"frames"`           // supervised frames of each trajectory: t_in
	History      int             `json:"history"`          // frames that a forecast starts from
	FrameTime    float64         `json:"frame_time"`       // the typical time between frames
	Cycles       []float64       `json:"cycles,omitempty"` // seconds: the day and the year, where the training dates can teach them
	Seed         uint64          `json:"seed"`
	Gaps         Gaps            `json:"-"` // of the supervised frames, for an estimate of memory
	Workers      int             `json:"-"`
	Budget       time.Duration   `json:"-"` // for AutoSize: the time that training may take, or 0 if it is not bound
}

// A Scale brings data to unit size as (value - Mean) / Spread. It comes from the supervised frames
// of the training split. A vector's channels share one spread. That of a constant channel is 0.
type Scale struct {
	Mean            []float32 `json:"mean"`   // [channel]
	Spread          []float32 `json:"spread"` // [channel]
	ParameterMean   []float32 `json:"parameter_mean"`
	ParameterSpread []float32 `json:"parameter_spread"`
	InputMean       []float32 `json:"input_mean,omitempty"`
	InputSpread     []float32 `json:"input_spread,omitempty"`
}

// Normalise brings a value of the given channel to unit size.
func (s *Scale) Normalise(value float32, channel int) float32 {
	if s.Spread[channel] == 0 {
		return 0
	}
	return (value - s.Mean[channel]) / s.Spread[channel]
}

// Restore undoes Normalise.
func (s *Scale) Restore(value float32, channel int) float32 {
	return value*s.Spread[channel] + s.Mean[channel]
}

// NormaliseParameters sets dst to a trajectory's parameters, brought to unit size.
func (s *Scale) NormaliseParameters(dst, parameters []float32) {
	for i, v := range parameters {
		dst[i] = (v - s.ParameterMean[i]) / s.ParameterSpread[i]
	}
}
