package reading

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
)

// timeUnits lists the units of fixed length, with the other ways to spell them.
var timeUnits = []struct {
	name      string
	seconds   float64
	spellings []string
}{
	{"nanoseconds", 1e-9, []string{"ns"}},
	{"microseconds", 1e-6, []string{"us", "µs"}},
	{"milliseconds", 1e-3, []string{"ms", "msec"}},
	{"seconds", 1, []string{"s", "sec", "secs"}},
	{"minutes", 60, []string{"min", "mins"}},
	{"hours", 3600, []string{"h", "hr", "hrs"}},
	{"days", 86400, []string{"d"}},
	{"weeks", 604800, nil},
}

// calendarNames gives the usual name of the CF calendars that have several.
var calendarNames = map[string]string{"": "standard", "gregorian": "standard", "365_day": "noleap", "366_day": "all_leap"}

// Dates is the clock of dates that are written out.
var Dates = datasets.Clock{Unit: "seconds", Seconds: 1, Calendar: "proleptic_gregorian"}

// ParseClock reads a unit such as "h" or "days since 2020-01-01". One without a fixed length,
// such as "months since 2020-01-01", is kept as it is.
func ParseClock(units, calendar string) (clock datasets.Clock, err error) {
	unit, epoch, _ := strings.Cut(units, " since ")
	unit, epoch, calendar = strings.ToLower(strings.TrimSpace(unit)), strings.TrimSpace(epoch), strings.ToLower(calendar)
	clock.Unit = units
	for _, known := range timeUnits {
		if unit == known.name || unit+"s" == known.name || slices.Contains(known.spellings, unit) {
			clock.Unit, clock.Seconds = known.name, known.seconds
		}
	}
	if clock.Seconds == 0 || calendar == "none" || strings.Count(epoch, "-") < 2 {
		return clock, nil
	}
	clock.Calendar = cmp.Or(calendarNames[calendar], calendar)
	if clock.Epoch, err = clock.Time(epoch); err != nil {
		return clock, fmt.Errorf("the times are in %q of the calendar %s (%w), or replace them with data.frame_time", units, clock.Calendar, err)
	}
	return clock, nil
}

// ConvertTimes turns, in place, the numbers that a file gives under a clock into the Times of
// trajectories, and returns the clock of those. NaNs stay.
func (r Request) ConvertTimes(numbers []float64, clock datasets.Clock) (datasets.Clock, error) {
	if r.Like != nil && r.Like.Clock.Seconds == 0 {
		return datasets.Clock{Unit: clock.Unit}, nil // the model counts as its own file did
	}
	pattern := strings.Contains(clock.Unit, "%Y") || strings.Contains(strings.ToUpper(clock.Unit), "YYYY")
	if unit := typedDateUnit(numbers); unit != "" && (clock.Unit == "" || pattern) {
		clock, _ = ParseClock(unit, "")
		clock.Calendar = Dates.Calendar
		return clock, convertTypedDates(numbers)
	}
	if clock.Unit == "" && r.Like != nil {
		clock.Unit, clock.Seconds = r.Like.Clock.Unit, r.Like.Clock.Seconds
	}
	for i := 0; i < len(numbers) && clock.Seconds > 0; i++ {
		if numbers[i] *= clock.Seconds; clock.Calendar != "" {
			numbers[i] = math.Round((clock.Epoch+numbers[i])*1e6) / 1e6 // so that 1/24 of a day is an hour
		}
	}
	return clock, nil
}

// A typed date is a number such as 20240131, from 1800 to 2199. It may stop at the month, go on to
// the hour, minute or second, or end in a fraction of the day.
var typedDate = regexp.MustCompile(`^((?:18|19|20|21)\d\d)(0[1-9]|1[0-2])(?:(0[1-9]|[12]\d|3[01])(?:(\.\d+)|([01]\d|2[0-3])([0-5]\d)?([0-5]\d)?)?)?$`)

func typedDateParts(number float64) []string {
	return typedDate.FindStringSubmatch(strconv.FormatFloat(number, 'f', -1, 64))
}

// typedDateUnit returns the unit to count in if all the numbers are typed dates, and otherwise "".
func typedDateUnit(numbers []float64) string {
	low, high := math.Inf(1), math.Inf(-1)
	for _, number := range numbers {
		if math.IsNaN(number) {
			continue
		}
		if typedDateParts(number) == nil {
			return ""
		}
		low, high = min(low, number), max(high, number)
	}
	if high < 1e6 && high-low < 12 { // the months of one year could as well be numbered steps
		return ""
	}
	return map[int]string{6: "days", 8: "days", 10: "hours", 12: "minutes", 14: "seconds"}[len(strconv.FormatInt(int64(high), 10))]
}

func convertTypedDates(numbers []float64) error {
	for i, number := range numbers {
		parts := typedDateParts(number)
		if parts == nil {
			continue
		}
		t, err := Dates.Time(fmt.Sprintf("%s-%s-%s %s:%s:%s",
			parts[1], parts[2], cmp.Or(parts[3], "1"), cmp.Or(parts[5], "0"), cmp.Or(parts[6], "0"), cmp.Or(parts[7], "0")))
		if err != nil {
			return fmt.Errorf("the time %s looks like a date, yet %w", parts[0], err)
		}
		fraction, _ := strconv.ParseFloat("0"+parts[4], 64)
		numbers[i] = t + math.Round(86400*fraction)
	}
	return nil
}

// DefaultTimes gives a layout its clock and returns n times, for a file that has none or whose
// times data.frame_time replaces.
func (r Request) DefaultTimes(layout *datasets.Layout, n int) []float64 {
	step := cmp.Or(r.Step, 1)
	layout.Clock, layout.Assumed.Times = datasets.Clock{}, r.Step == 0
	if r.Like != nil {
		layout.Clock = datasets.Clock{Unit: r.Like.Clock.Unit, Seconds: r.Like.Clock.Seconds}
		step = cmp.Or(r.Step*cmp.Or(layout.Clock.Seconds, 1), r.Like.Clock.Step, 1)
	}
	times := make([]float64, n)
	for k := range times {
		times[k] = float64(k) * step
	}
	return times
}

// Gregorian reports whether a clock's Times are dates of the everyday calendar.
func Gregorian(clock datasets.Clock) bool {
	return clock.Calendar == "standard" || clock.Calendar == Dates.Calendar
}

// timeline says what a clock's Times count. Files go together if they agree in it.
func timeline(clock datasets.Clock) string {
	switch {
	case Gregorian(clock):
		return "dates"
	case clock.Calendar != "":
		return "dates of the " + clock.Calendar + " calendar"
	case clock.Seconds > 0:
		return "durations"
	}
	unit, _, _ := strings.Cut(clock.Unit, " since ")
	return cmp.Or(unit, "bare numbers")
}

// usualStep returns the median time between the frames of the first trajectory that has two, or 0.
func usualStep(trajectories []datasets.Trajectory) float64 {
	for _, t := range trajectories {
		if steps := differences(t.Times); len(steps) > 0 {
			slices.Sort(steps)
			return steps[(len(steps)-1)/2]
		}
	}
	return 0
}

func differences(values []float64) (steps []float64) {
	for i := 1; i < len(values); i++ {
		steps = append(steps, values[i]-values[i-1])
	}
	return steps
}

// checkSimultaneous refuses a trajectory whose sensors each keep their own time, so that its
// frames are mostly empty. One whose sensors only miss frames at random passes.
func checkSimultaneous(t datasets.Trajectory, channels int) error {
	points, readings, interval := len(t.Frame(0))/channels, 0, math.Inf(1) // the shortest of any one sensor
	last := slices.Repeat([]float64{math.Inf(-1)}, points)
	frames := 0.0 // that have a reading
	for k, now := range t.Times {
		before := readings
		for p, frame := 0, t.Frame(k); p < points; p++ {
			if slices.ContainsFunc(frame[p*channels:][:channels], isValue) {
				readings, interval, last[p] = readings+1, min(interval, now-last[p]), now
			}
		}
		if readings > before {
			frames++
		}
	}
	ticks := 1 + (t.Times[len(t.Times)-1]-t.Times[0])/interval
	staggered, alone := frames > 2*ticks, points > 4 && float64(readings) < 1.5*frames
	if readings >= 2*points && (staggered || alone) {
		return fmt.Errorf("the sensors do not read at the same times, so %.0f%% of the %.0f frames is empty: round t so that sensors share times, or predict from a window of readings with model=enf-plus",
			100-100*float64(readings)/frames/float64(points), frames)
	}
	return nil
}
