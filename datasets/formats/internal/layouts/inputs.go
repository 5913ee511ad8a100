package layouts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// planInputs finds the known inputs: those asked for, or else the fields without a time axis that
// go with a record.
func (p *plan) planInputs() (err error) {
	p.known = p.block.named(p.WantedInputs())
	var others []string
	for _, v := range p.block.variables {
		if p.FindsInputs() && v.static && !slices.Contains(p.variables, v) && v.axes != "" && agree(v, p.lead) {
			p.known = append(p.known, v)
		}
		others = append(others, v.name)
	}
	var all []reading.Channel
	for source, v := range p.known {
		if err := settleInput(v, p.lead); err != nil {
			return err
		}
		channels, err := p.block.channels(v, source, len(all))
		if err != nil {
			return err
		}
		all = append(all, channels...)
	}
	p.inputs, err = p.ChooseInputs(all, others)
	for _, c := range p.inputs {
		v := p.known[c.Source]
		p.layout.Inputs = append(p.layout.Inputs, datasets.Input{Name: c.Name, Unit: c.Unit, Static: !v.has('T'), Uniform: !strings.ContainsAny(v.axes, "XYZP")})
	}
	return err
}

// settleInput gives a known input its axes: those of the lead, but perhaps without its
// trajectories, its time or its space.
func settleInput(v, lead *variable) error {
	if !v.Numeric() {
		return fmt.Errorf("%s holds %s, not real numbers: choose other arrays with data.known", v.name, v.Type)
	}
	if v.axes == "" {
		var candidates []string
		for _, letters := range []string{"NTXYZP", "NXYZP", "TXYZP", "XYZP", "NT", "T"} {
			axes := reading.Only(letters, lead.axes)
			if len(axes) == len(v.Shape) && agree(&variable{Array: v.Array, axes: axes}, lead) && !slices.Contains(candidates, axes) {
				candidates = append(candidates, axes)
			}
		}
		if len(candidates) > 1 {
			return fmt.Errorf("the axes of %s, of shape %v, could be %s: save it with the shape of %s", v.name, v.Shape, strings.Join(candidates, " or "), lead.name)
		}
		v.axes = append(candidates, deriveAxes(v, lead))[0]
	}
	if v.axes == "" || !agree(v, lead) {
		return fmt.Errorf("%s, of shape %v, does not go with %s, of shape %v and axes %s: choose other arrays with data.known", v.name, v.Shape, lead.name, lead.Shape, lead.axes)
	}
	return nil
}

// addInputs gives the trajectories, whose points have the given coordinates, the values of their known inputs.
func (p *plan) addInputs(trajectories []datasets.Trajectory, coordinates []reading.Coordinates) error {
	for i, input := range p.layout.Inputs {
		count := func(letter byte) int {
			if input.Static && letter == 'T' || input.Uniform && strings.IndexByte("XYZP", letter) >= 0 {
				return 1
			}
			return p.count(letter)
		}
		values, err := p.values(p.known, p.inputs[i:i+1], count, func(int) float64 { return 0 })
		if err != nil {
			return err
		}
		size := len(values) / len(trajectories)
		for n := range trajectories {
			t, stored := &trajectories[n], size/count('T')
			points := stored
			if p.layout.Grid == nil {
				points = min(stored, len(coordinates[n][0]))
			}
			t.Known.Values = append(t.Known.Values, dropPadding(values[n*size:][:size], stored, min(count('T'), len(t.Times)), points))
		}
	}
	return nil
}
