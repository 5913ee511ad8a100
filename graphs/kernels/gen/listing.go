package main

import (
	"fmt"
	"slices"
)

// A listing is one function's code over virtual registers, for a machine that avo does not know.
type listing struct {
	lines []func() string // each is written out after allocate
	spans []*span
}

// A span is a virtual register: the lines over which it is alive, and the real one that it gets.
type span struct {
	vector      bool
	first, last int
	number      int
}

// String makes a span an operand: %v in a format is its number.
func (s *span) String() string { return fmt.Sprint(s.number) }

// newSpan returns a register that the next line defines.
func (l *listing) newSpan(vector bool) *span {
	l.spans = append(l.spans, &span{vector: vector, first: len(l.lines), last: len(l.lines)})
	return l.spans[len(l.spans)-1]
}

// line adds code whose operands are formatted once the registers are known. It must read all its
// inputs before it writes a new register, which may be one that dies here.
func (l *listing) line(format string, operands ...any) {
	for _, operand := range operands {
		if s, ok := operand.(*span); ok {
			s.last = len(l.lines)
		}
	}
	l.lines = append(l.lines, func() string { return fmt.Sprintf(format, operands...) })
}

// repeat keeps alive, to the end of a loop that began at the given line, what it uses from outside.
func (l *listing) repeat(start int) {
	for _, s := range l.spans {
		if s.first < start && s.last >= start {
			s.last = len(l.lines)
		}
	}
}

// allocate gives each span of one class a register from the pool, by linear scan.
func (l *listing) allocate(vector bool, pool []int) error {
	busyUntil := make([]int, len(pool))
	for _, s := range l.spans {
		if s.vector != vector {
			continue
		}
		i := slices.IndexFunc(busyUntil, func(line int) bool { return line <= s.first })
		if i < 0 {
			return fmt.Errorf("needs more than %d registers", len(pool))
		}
		s.number, busyUntil[i] = pool[i], s.last
	}
	return nil
}
