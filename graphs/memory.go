package graphs

import (
	"slices"
	"unsafe"
)

// A buffer is memory for a value. If data is not set beforehand, it is lent for the steps that use it.
type buffer struct {
	size    int
	data    []float32
	lastUse int
	lent    bool
	kept    bool      // the prelude writes it and reruns read it, so it is never lent on
	started bool      // a step has added to it
	shadows []*buffer // what other parts have added, and it lacks
}

// A draft is a step whose buffers have no memory yet. Any of them may be nil.
type draft struct {
	run              func(*Call)
	in, dIn          []*buffer
	out, dOut, saved *buffer
	room, work       int // as Op's Scratch and Work
	summed           []int

	// Set for each part of a stage.
	part    Part
	scratch *buffer
	cleared []*buffer // sums that it is the first to add to
}

func (s stage) buffers() (all []*buffer) {
	for _, d := range s {
		all = slices.Concat(all, d.in, d.dIn, []*buffer{d.out, d.dOut, d.saved, d.scratch})
	}
	return slices.DeleteFunc(all, func(b *buffer) bool { return b == nil || b.size == 0 })
}

func (b *buffer) floats() []float32 {
	if b == nil {
		return nil
	}
	return b.data
}

// place gives each buffer memory. It prefers what was freed last, which is likely still in cache.
func place(stages []stage) []step {
	for i := range stages {
		for _, b := range stages[i].buffers() {
			b.lastUse = i
		}
	}
	free := map[int][][]float32{} // by size
	steps := make([]step, len(stages))
	for i := range stages {
		used := stages[i].buffers()
		for _, b := range used {
			if b.data != nil {
				continue
			}
			b.lent = !b.kept
			if spare := free[b.size]; len(spare) > 0 {
				b.data, free[b.size] = spare[len(spare)-1], spare[:len(spare)-1]
			} else {
				b.data = aligned(b.size)
			}
		}
		steps[i] = stages[i].step()
		for _, b := range used {
			if b.lent && b.lastUse == i {
				b.lent, free[b.size] = false, append(free[b.size], b.data)
			}
		}
	}
	return steps
}

func (s stage) step() step {
	parts := make([]struct {
		Call
		cleared [][]float32
	}, len(s))
	for i, d := range s {
		parts[i].Call = Call{
			Part: d.part, In: floats(d.in), DIn: floats(d.dIn),
			Out: d.out.floats(), DOut: d.dOut.floats(), Saved: d.saved.floats(), Scratch: d.scratch.floats(),
		}
		parts[i].cleared = floats(d.cleared)
	}
	run := s[0].run
	return step{len(parts), func(part int) {
		for _, sum := range parts[part].cleared {
			clear(sum)
		}
		run(&parts[part].Call)
	}}
}

func floats(buffers []*buffer) [][]float32 {
	all := make([][]float32, len(buffers))
	for i, b := range buffers {
		all[i] = b.floats()
	}
	return all
}

const cacheLine = 16 // floats

// aligned returns n floats that start on a cache line, so that no vector load straddles two.
func aligned(n int) []float32 {
	data := make([]float32, n+cacheLine)
	skip := int(-uintptr(unsafe.Pointer(&data[0])) / 4 % cacheLine)
	return data[skip : skip+n : skip+n]
}
