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
	kept    bool // the prelude writes it and reruns read it, so it is never lent on
	started bool // a step has added to it
}

// A draft is a step whose buffers have no memory yet. Any of them may be nil.
type draft struct {
	run                       func(*Call)
	in, dIn                   []*buffer
	out, dOut, saved, scratch *buffer
}

func (d *draft) buffers() []*buffer {
	all := slices.Concat(d.in, d.dIn, []*buffer{d.out, d.dOut, d.saved, d.scratch})
	return slices.DeleteFunc(all, func(b *buffer) bool { return b == nil || b.size == 0 })
}

func (b *buffer) floats() []float32 {
	if b == nil {
		return nil
	}
	return b.data
}

// place gives each buffer memory. It prefers what was freed last, which is likely still in cache.
func place(drafts []draft) []step {
	for i := range drafts {
		for _, b := range drafts[i].buffers() {
			b.lastUse = i
		}
	}
	free := map[int][][]float32{} // by size
	steps := make([]step, len(drafts))
	for i := range drafts {
		used := drafts[i].buffers()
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
		steps[i] = drafts[i].step()
		for _, b := range used {
			if b.lent && b.lastUse == i {
				b.lent, free[b.size] = false, append(free[b.size], b.data)
			}
		}
	}
	return steps
}

func (d *draft) step() step {
	s := step{run: d.run, call: Call{
		Out: d.out.floats(), DOut: d.dOut.floats(), Saved: d.saved.floats(), Scratch: d.scratch.floats(),
	}}
	for _, b := range d.in {
		s.call.In = append(s.call.In, b.data)
	}
	for _, b := range d.dIn {
		s.call.DIn = append(s.call.DIn, b.floats())
		if b != nil && !b.started {
			b.started, s.cleared = true, append(s.cleared, b.data)
		}
	}
	return s
}

// aligned returns n floats that start on a cache line, so that no vector load straddles two.
func aligned(n int) []float32 {
	const line = 16
	data := make([]float32, n+line)
	skip := int(-uintptr(unsafe.Pointer(&data[0])) / 4 % line)
	return data[skip : skip+n : skip+n]
}
