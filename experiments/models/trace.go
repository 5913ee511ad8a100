package models

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
)

// Trace returns the plan of a one-worker model's last training step and the data that it ran on,
// so that another framework can repeat the step. It covers enf's joint stage, an enf-plus whose
// steps are all alike, dino and the grid models.
func Trace(model Model) (*graphs.Plan, []*graphs.Tensor, error) {
	var inputs []*graphs.Tensor
	add := func(name string, p graphs.Port) {
		inputs = append(inputs, &graphs.Tensor{Name: name, Shape: graphs.Shape(p.Node), Data: p.Data})
	}
	addSample := func(prefix string, x sample) {
		add(prefix+"points", x.points)
		add(prefix+"values", x.values)
		add(prefix+"mask", x.mask)
		add(prefix+"spans", x.spans)
	}
	addRows := func(name string, data []float32, rows int) {
		inputs = append(inputs, &graphs.Tensor{Name: name, Shape: []int{rows, len(data) / rows}, Data: data})
	}
	switch m := model.(type) {
	case *ENF:
		if t := m.stages().joint.trainer; t != nil {
			addSample("", t.Ports[0].sample)
			add("latents", t.Ports[0].latents)
			addRows("start", m.start, m.settings.Latents)
			addRows("paces", m.paces, m.settings.Latents)
			return t.Plans()[0], inputs, nil
		}
	case *Plus:
		if all := slices.Collect(maps.Values(m.trainers)); len(all) == 1 {
			p := all[0].Ports[0]
			addSample("", p.target)
			addSample("seen/", p.seen.sample)
			add("known", p.seen.known)
			add("penalty", p.seen.penalty)
			add("noise", p.noise)
			addRows("anchors", m.anchors, m.settings.Latents)
			addRows("kinds", m.kinds, m.settings.Latents)
			return all[0].Plans()[0], inputs, nil
		}
	case *DINo:
		if t := m.trainer; t != nil {
			addSample("", t.Ports[0].sample)
			add("latents", t.Ports[0].codes)
			add("restarts", t.Ports[0].restarts)
			return t.Plans()[0], inputs, nil
		}
	case *GridModel:
		if t := m.trainer; t != nil {
			add("history", t.Ports[0].history)
			add("change", t.Ports[0].change)
			add("mask", t.Ports[0].mask)
			return t.Plans()[0], inputs, nil
		}
	}
	return nil, nil, fmt.Errorf("this %T has taken no step that can be traced", model)
}
