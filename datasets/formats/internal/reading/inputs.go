package reading

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
)

// WantedInputs returns the known inputs asked for, or else those of the model that the file is an input to.
func (r Request) WantedInputs() []string {
	switch {
	case slices.Equal(r.Known, []string{none}):
		return nil
	case len(r.Known) == 0 && r.Like != nil:
		return inputNames(r.Like.Inputs)
	}
	return r.Known
}

// FindsInputs reports whether it is left to the file which of its arrays are known inputs.
func (r Request) FindsInputs() bool { return len(r.Known) == 0 && r.Like == nil }

func inputNames(inputs []datasets.Input) (names []string) {
	for _, input := range inputs {
		names = append(names, input.Name)
	}
	return names
}

// ChooseInputs picks the channels of the known inputs, in order. The others are what else the file has.
func (r Request) ChooseInputs(all []Channel, others []string) (chosen []Channel, err error) {
	if r.FindsInputs() {
		return all, nil
	}
	for _, word := range r.WantedInputs() {
		found := find(all, word)
		switch {
		case found == nil && len(r.Known) == 0:
			return nil, fmt.Errorf("the model needs the known input %s: add it to the file, or name a stand-in for each of %v with data.known", word, r.WantedInputs())
		case found == nil:
			return nil, fmt.Errorf("there is no %q to be a known input: set data.known to some of %v", word, others)
		case slices.Contains(chosen, found[0]) || slices.ContainsFunc(r.Fields, func(term string) bool { return slices.Contains(Components(term), word) }):
			return nil, fmt.Errorf("%s is named twice in data.fields and data.known: name it once", word)
		}
		chosen = append(chosen, found...)
	}
	if r.Like != nil && len(r.Known) > 0 && len(chosen) > 0 && len(chosen) != len(r.Like.Inputs) {
		return nil, fmt.Errorf("data.known has %d inputs, and the model takes %v: name one for each", len(chosen), inputNames(r.Like.Inputs))
	}
	return chosen, nil
}

// ReadAhead makes the loader read a model's forcing on to the end of the file, as a forecast needs it
// for the times that follow the selected frames.
func (l *Loader) ReadAhead() {
	if l.Like != nil && !allStatic(l.Like.Inputs) {
		span := l.Spans['T']
		l.frames, span.Stop = span.Count(math.MaxInt32), math.MaxInt32
		l.Spans['T'] = span
	}
}

func allStatic(inputs []datasets.Input) bool {
	return !slices.ContainsFunc(inputs, func(input datasets.Input) bool { return !input.Static })
}

// separateInputs gives the known inputs of a part their times, and ends its trajectories at their
// last selected frame that has a value. What follows that is forcing alone.
func (l *Loader) separateInputs(part Part) error {
	for n := range part.Trajectories {
		t := &part.Trajectories[n]
		for i, values := range t.Known.Values {
			if slices.ContainsFunc(values, func(v float32) bool { return math.IsInf(float64(v), 0) }) {
				return fmt.Errorf("%s is infinite, or too large for float32: write NaN for a missing value, or choose other inputs with data.known", part.Inputs[i].Name)
			}
		}
		if part.Inputs != nil {
			t.Known.Times = t.Times
		}
		frames := len(t.Times)
		if l.frames > 0 {
			frames = min(frames, l.frames)
		}
		for !allStatic(part.Inputs) && frames > 1 && !slices.ContainsFunc(t.Frame(frames-1), isValue) {
			frames--
		}
		*t = t.Window(0, frames)
	}
	return nil
}

func isValue(v float32) bool { return !math.IsNaN(float64(v)) }

// settleInputs gives the known inputs their points, and the form that the model takes them in.
// Without a model each is static, or uniform, if its values allow.
func (l *Loader) settleInputs() error {
	all := &l.All
	for i := range all.Inputs {
		if l.Like == nil {
			all.reshapeInput(i, true, all.Inputs[i].Uniform)
			all.reshapeInput(i, all.Inputs[i].Static, true)
		} else if trained := l.Like.Inputs[i]; !all.reshapeInput(i, trained.Static, trained.Uniform) {
			return fmt.Errorf("%s varies in time or in space, where in the model's data it did not: give it as it was there, or train on this file", all.Inputs[i].Name)
		}
	}
	spatial := slices.ContainsFunc(all.Inputs, func(input datasets.Input) bool { return !input.Uniform })
	for n := range all.Trajectories {
		t := &all.Trajectories[n]
		if spatial {
			t.Known.Points = t.Points
		}
		if allStatic(all.Inputs) {
			t.Known.Times = nil
		}
	}
	return nil
}

// reshapeInput adds or removes the time and the points of an input, unless that would lose a value.
func (p *Part) reshapeInput(i int, static, uniform bool) (ok bool) {
	from, to := p.Inputs[i], p.Inputs[i]
	if to.Static, to.Uniform = static, uniform; from == to {
		return true
	}
	reshaped := make([][]float32, len(p.Trajectories))
	for n, t := range p.Trajectories {
		times, points := len(t.Known.Times), len(t.Points)/p.Dims()
		index := func(input datasets.Input, k, point int) int {
			if input.Static {
				k = 0
			}
			if input.Uniform {
				return k
			}
			return k*points + point
		}
		reshaped[n] = slices.Repeat([]float32{float32(math.NaN())}, index(to, times-1, points-1)+1)
		for j := range times * points {
			switch v, dst := t.Known.Values[i][index(from, j/points, j%points)], &reshaped[n][index(to, j/points, j%points)]; {
			case !isValue(*dst):
				*dst = v
			case isValue(v) && v != *dst:
				return false
			}
		}
	}
	for n, t := range p.Trajectories {
		t.Known.Values[i] = reshaped[n]
	}
	p.Inputs[i] = to
	return true
}
