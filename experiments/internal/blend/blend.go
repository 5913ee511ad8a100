// Package blend forecasts with a weighted mean of a run's models and baselines.
//
// Forecasts that err in different ways partly cancel each other's errors. The weights are those that do best on
// validation, for each lead and channel. They are never negative and add up to 1, so a blend cannot leave the range of its members.
package blend

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

// Name stands for the blend in tables and in predict's model key.
const Name = "blend"

// A Member is one of the forecasts that a blend takes in.
type Member struct {
	Model   string      `json:"model"`
	Recent  bool        `json:"recent,omitempty"` // the model starts from the mean of the frames seen
	Weights [][]float64 `json:"weights"`          // [lead][channel], from a lead of one frame on
}

// String names the member.
func (m Member) String() string {
	if m.Recent {
		return "recent mean"
	}
	return m.Model
}

// weight is linear between whole leads, and constant beyond the first and the last.
func (m Member) weight(lead float64, channel int) float64 {
	place := min(max(lead-1, 0), float64(len(m.Weights)-1))
	before, share := math.Modf(place)
	return (1-share)*m.Weights[int(before)][channel] + share*m.Weights[int(math.Ceil(place))][channel]
}

// Share returns the member's mean weight, over all leads and channels.
func (m Member) Share() (mean float64) {
	all := slices.Concat(m.Weights...)
	for _, weight := range all {
		mean += weight / float64(len(all))
	}
	return mean
}

// New returns the blend of some members, each of which open rebuilds.
func New(members []Member, open func(model string) (forecast.Subject, error)) (forecast.Subject, error) {
	m := &model{members: members}
	for _, member := range members {
		subject, err := open(member.Model)
		if err != nil {
			return subject, err
		}
		if len(member.Weights) == 0 || slices.ContainsFunc(member.Weights, func(w []float64) bool { return len(w) != subject.Task.Layout.Channels() }) {
			return subject, fmt.Errorf("the blend's weights of %s do not fit its channels: run compare again", member.Model)
		}
		if member.Recent {
			subject.Model = recentMean{subject.Model}
		}
		m.subjects = append(m.subjects, subject)
	}
	if len(members) == 0 {
		return forecast.Subject{}, errors.New("the run has no blend, which is made for one long record: choose another model")
	}
	return forecast.Subject{Kind: models.Kind{Name: Name}, Model: m, Task: m.subjects[0].Task}, nil
}

type model struct {
	members  []Member
	subjects []forecast.Subject
}

func (*model) Steps() int                                { return 0 }
func (*model) Train(*datasets.Set, int) (float64, error) { return 0, nil }
func (m *model) State() []*graphs.Tensor                 { return m.Weights() }

func (m *model) Weights() (weights []*graphs.Tensor) {
	for _, subject := range m.subjects {
		weights = append(weights, subject.Model.Weights()...)
	}
	return weights
}

func (m *model) Forecast(requests []models.Request) ([]models.Forecast, error) {
	byRequest := make([][][]float32, len(requests)) // [request][member][time, point, channel]
	for i, member := range m.members {
		forecasts, err := m.subjects[i].Model.Forecast(requests)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", member, err)
		}
		for n, forecast := range forecasts {
			byRequest[n] = append(byRequest[n], forecast.Values)
		}
	}
	blended := make([]models.Forecast, len(requests))
	for n, r := range requests {
		blended[n].Values = m.mix(r, byRequest[n])
	}
	return blended, nil
}

// mix returns the weighted mean of the members' answers to a request. Where a weight is 0, the answer may have blown up.
func (m *model) mix(r models.Request, answers [][]float32) []float32 {
	task, sum, weights := m.subjects[0].Task, make([]float32, len(answers[0])), make([]float64, len(answers))
	channels, start := task.Layout.Channels(), r.Seen.Times[len(r.Seen.Times)-1]
	for c, spread := range task.Scale.Spread {
		reach := newReach(r.Seen, c, channels, float64(spread))
		for k, time := range r.Times {
			size := len(sum) / len(r.Times)
			first, end := k*size+c, (k+1)*size
			for i, member := range m.members {
				weights[i] = member.weight((time-start)/task.FrameTime, c)
			}
			dropStrays(weights, func(i int) bool { return reach.holds(answers[i][min(first, end):end], channels) })
			for i, weight := range weights {
				for j := first; weight > 0 && j < end; j += channels {
					sum[j] += float32(weight) * answers[i][j]
				}
			}
		}
	}
	return sum
}
