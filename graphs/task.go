package graphs

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs/internal/memory"
)

// A plan is made in three passes. schedule.go turns the graph into tasks, divide.go splits each
// task into a stage of parallel parts, and bind gives the stages memory, which makes them steps.

// A task is one call of an op's Forward or Backward, on buffers that have no memory yet.
// The fields are those of Op and Call. Any buffer may be nil.
type task struct {
	run               func(*Call)
	in, dIn           []*memory.Buffer
	out, dOut, saved  *memory.Buffer
	scratchSize, work int
	summed            []int

	// Set for each part of a stage.
	part    Part
	scratch *memory.Buffer
	cleared []*memory.Buffer // gradients that this part is the first to add to, and so must zero
}

// A stage is the parts of one task, which run at the same time.
type stage []task

// A step is a stage that is ready to run.
type step struct {
	parts int
	run   func(part int)
}

// bind assigns memory to the stages' buffers, and returns a step for each stage.
func bind(stages []stage) []step {
	used := make([][]*memory.Buffer, len(stages))
	for i, s := range stages {
		for _, t := range s {
			used[i] = slices.Concat(used[i], t.in, t.dIn, []*memory.Buffer{t.out, t.dOut, t.saved, t.scratch})
		}
		used[i] = slices.DeleteFunc(used[i], func(b *memory.Buffer) bool { return b == nil || b.Size == 0 })
	}
	memory.Assign(used)
	steps := make([]step, len(stages))
	for i, s := range stages {
		steps[i] = s.step()
	}
	return steps
}

func (s stage) step() step {
	calls, cleared := make([]Call, len(s)), make([][][]float32, len(s))
	for i, t := range s {
		own := dataOf(t.out, t.dOut, t.saved, t.scratch)
		calls[i] = Call{Part: t.part, In: dataOf(t.in...), DIn: dataOf(t.dIn...), Out: own[0], DOut: own[1], Saved: own[2], Scratch: own[3]}
		cleared[i] = dataOf(t.cleared...)
	}
	run := s[0].run
	return step{len(s), func(part int) {
		for _, grad := range cleared[part] {
			clear(grad)
		}
		run(&calls[part])
	}}
}

// dataOf returns each buffer's memory, and nil for a nil buffer.
func dataOf(buffers ...*memory.Buffer) [][]float32 {
	data := make([][]float32, len(buffers))
	for i, b := range buffers {
		if b != nil {
			data[i] = b.Data
		}
	}
	return data
}
