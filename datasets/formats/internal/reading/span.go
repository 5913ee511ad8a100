package reading

import (
	"math"
	"strconv"
	"strings"
)

// A Span is the indices start, start+step, ... below stop.
type Span struct{ Start, Stop, Step int }

// ParseSpan reads a slice as Python writes it, without negative numbers. "" keeps every index.
func ParseSpan(text string) (s Span, ok bool) {
	bounds := [3]int{0, math.MaxInt32, 1}
	parts := strings.Split(text, ":")
	if len(parts) > len(bounds) {
		return s, false
	}
	for i, part := range parts {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		n, err := strconv.ParseUint(part, 10, 30)
		if err != nil {
			return s, false
		}
		if bounds[i] = int(n); len(parts) == 1 {
			bounds[1] = bounds[0] + 1
		}
	}
	return Span{bounds[0], bounds[1], bounds[2]}, bounds[2] > 0
}

// Count returns how many of the indices below n are kept.
func (s Span) Count(n int) int { return (max(min(n, s.Stop)-s.Start, 0) + s.Step - 1) / s.Step }

// Position returns the place of index i among those kept, and whether it is kept.
func (s Span) Position(i int) (int, bool) {
	return (i - s.Start) / s.Step, i >= s.Start && i < s.Stop && (i-s.Start)%s.Step == 0
}

// After returns the span for what follows the first n indices, counted from 0 again.
func (s Span) After(n int) Span {
	return Span{s.Start + s.Count(n)*s.Step - n, s.Stop - n, s.Step}
}

// Keep returns the items that s keeps.
func Keep[T any](items []T, s Span) []T {
	kept := make([]T, s.Count(len(items)))
	for i := range kept {
		kept[i] = items[s.Start+i*s.Step]
	}
	return kept
}
