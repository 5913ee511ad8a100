package csv

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// convertTimes returns the Time that each number in the column of times stands for, and sets the layout's clock.
func (s *reader) convertTimes(layout *datasets.Layout) (times map[float64]float64, err error) {
	var numbers []float64
	for _, k := range s.records {
		numbers = slices.AppendSeq(numbers, maps.Keys(k.times))
	}
	column, timed := s.columns['T']
	clock := reading.Dates
	switch {
	case s.file.dates > 0 && s.file.numbers > 0:
		return nil, fmt.Errorf("column %s has both dates and numbers: write every time in one way", s.file.header[column])
	case !timed:
		clock, layout.Assumed.Times = datasets.Clock{}, true
	case s.file.dates == 0:
		if clock, err = reading.ParseClock(s.file.units[column], ""); err != nil {
			return nil, err
		}
	}
	converted := slices.Clone(numbers)
	layout.Clock, err = s.ConvertTimes(converted, clock)
	times = make(map[float64]float64, len(numbers))
	for i, number := range numbers {
		times[number] = converted[i]
	}
	return times, err
}

// arrangeFrames gives a record the times of its selected frames, and maps the numbers of its rows to those.
func (s *reader) arrangeFrames(layout *datasets.Layout, k *record, times map[float64]float64) error {
	numbers := slices.Sorted(maps.Keys(k.times))
	interval := math.Inf(1) // the shortest between two readings of one sensor
	if k.closest[0] < k.closest[1] {
		interval = times[k.closest[1]] - times[k.closest[0]]
	}
	if s.Like != nil && s.Like.Clock.Step > 0 && (layout.Clock.Seconds > 0) == (s.Like.Clock.Seconds > 0) {
		interval = min(interval, s.Like.Clock.Step)
	}
	frames := groupFrames(numbers, times, interval)
	if len(frames) < len(numbers) {
		s.Note("the sensors' clocks differ a little, and readings at nearly the same time make one frame")
	}
	if err := s.CheckSelection('T', len(frames), true); err != nil {
		return err
	}
	clear(k.times)
	for i, frame := range reading.Keep(frames, s.Spans['T']) {
		k.Times = append(k.Times, times[frame[(len(frame)-1)/2]])
		for _, number := range frame {
			k.times[number] = i
		}
	}
	if s.Step > 0 {
		var replaced datasets.Layout
		k.Times = reading.Keep(s.DefaultTimes(&replaced, len(frames)), s.Spans['T'])
	}
	return nil
}

// groupFrames returns the numbers of each frame. Loggers whose clocks differ a little read in
// bursts, each within a quarter of the interval and half of it from the next. If all the times fall
// so, each burst is a frame; otherwise each time is.
func groupFrames(numbers []float64, times map[float64]float64, interval float64) (frames [][]float64) {
	for first, i := 0, 1; i <= len(numbers); i++ {
		if i < len(numbers) && times[numbers[i]]-times[numbers[i-1]] < interval/2 {
			continue
		}
		if math.IsInf(interval, 1) || times[numbers[i-1]]-times[numbers[first]] > interval/4 {
			return slices.Collect(slices.Chunk(numbers, 1))
		}
		frames, first = append(frames, numbers[first:i]), i
	}
	return frames
}
