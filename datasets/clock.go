package datasets

import (
	"fmt"
	"math"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"time"
)

// A Clock says what the Times of trajectories mean. Under a Clock without a unit they are bare numbers.
//
// If a file states a unit of fixed length, Times are in seconds, whatever that unit is. If it
// states dates, they are seconds since 1970-01-01 00:00 UTC of its calendar. The file's own number
// for the time t is (t - Epoch) / Seconds.
type Clock struct {
	Step float64 `json:"step,omitempty"` // the usual time between frames, in the unit of Times; 0 if unknown

	Unit    string  `json:"unit,omitempty"`    // the file's own, such as "hours"
	Seconds float64 `json:"seconds,omitempty"` // the length of Unit; 0 if it has none, and Times are the file's numbers
	Epoch   float64 `json:"epoch,omitempty"`   // the time from which the file counts

	// Calendar is "" for times without dates, or one of the CF conventions: standard,
	// proleptic_gregorian, julian, noleap, all_leap or 360_day. The first two agree since 1582.
	Calendar string `json:"calendar,omitempty"`
}

const secondsPerDay = 86400

// A calendar returns the days from 1970-01-01 to the first of a month, counted from January of the year 0.
type calendar func(month int) int

var calendars = map[string]calendar{
	"proleptic_gregorian": gregorian,
	"julian":              julian,
	"noleap":              func(month int) int { return repeating(month, 1970, 1) },
	"all_leap":            func(month int) int { return repeating(month, 1972, 1) },
	"360_day":             func(month int) int { return 30 * (month - 12*1970) },
}

func gregorian(month int) int {
	return int(time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

func julian(month int) int { return repeating(month, 1970, 4) }

// repeating is the calendar in which some Gregorian years, from the first on, repeat for ever.
func repeating(month, first, years int) int {
	month -= 12 * 1970
	cycles, start := int(math.Floor(float64(month)/float64(12*years))), gregorian(12*first)
	return cycles*(gregorian(12*(first+years))-start) + gregorian(12*first+month-12*years*cycles) - start
}

// reformDay is 1582-10-15, before which the standard calendar is the Julian one.
const reformDay = -141427

// calendar returns the calendar in force before or after the reform, or nil if there is none.
func (c Clock) calendar(reformed bool) calendar {
	switch {
	case c.Calendar != "standard":
		return calendars[c.Calendar]
	case reformed:
		return gregorian
	}
	return func(month int) int { return julian(month) + 13 } // the two are 13 days apart in 1970
}

// Date writes a time as in "2024-03-01 12:00:00", or as a number if the clock has no calendar.
func (c Clock) Date(t float64) string {
	const years = 1 << 20 // searched on each side of the year 0
	day := math.Floor((t + 5e-7) / secondsPerDay)
	firstDay := c.calendar(day >= reformDay)
	if firstDay == nil || !(math.Abs(day) < 300*years) {
		return strconv.FormatFloat(t, 'g', 15, 64)
	}
	month := sort.Search(24*years, func(m int) bool { return firstDay(m-12*years+1) > int(day) })
	hour := time.UnixMicro(int64(math.Round(1e6 * max(0, t-day*secondsPerDay)))).UTC().Format("15:04:05.999999")
	return fmt.Sprintf("%04d-%02d-%02d %s", month/12-years, month%12+1, int(day)-firstDay(month-12*years)+1, hour)
}

var datePattern = regexp.MustCompile(`^(-?\d{1,6})-(\d\d?)-(\d\d?)` + // year, month, day
	`(?:[ T]+(\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)?` + // hour, minute, second
	` *(?:Z|UTC|GMT)?(?:([ +-]\d\d?):?(\d\d)?)?$`) // zone

// Time reads a date such as 2024-03-01, 2024-03-01 12:00 or 2024-03-01T12:00:00+01:00, which is
// in UTC unless it gives a zone.
func (c Clock) Time(date string) (float64, error) {
	if c.calendar(true) == nil {
		return 0, fmt.Errorf("%q cannot be placed, as the data has no dates in a known calendar: give a number", date)
	}
	parts := datePattern.FindStringSubmatch(strings.TrimSpace(date))
	if parts == nil {
		return 0, fmt.Errorf("%q is no date: write it as in 2024-03-01 12:00:00", date)
	}
	var n [9]float64
	for i, part := range parts {
		n[i], _ = strconv.ParseFloat(strings.TrimSpace(part), 64) // a part that is left out is 0
	}
	month, hour, minute, second := 12*int(n[1])+int(n[2])-1, n[4], n[5], n[6]
	firstDay := c.calendar(gregorian(month)+int(n[3])-1 >= reformDay)
	day := firstDay(month) + int(n[3]) - 1
	if n[2] < 1 || n[2] > 12 || n[3] < 1 || day >= firstDay(month+1) || hour+minute/60 > 24 || minute >= 60 || second >= 61 {
		return 0, fmt.Errorf("the %s calendar has no %s: correct the date", c.Calendar, date)
	}
	zone := 60*n[7] + math.Copysign(n[8], n[7])
	return float64(day)*secondsPerDay + 3600*hour + 60*(minute-zone) + second, nil
}

// Cycles returns the lengths in seconds of the day and of the calendar's mean year, or nil if times are not dates.
func (c Clock) Cycles() []float64 {
	const years = 400 // after which every calendar repeats
	firstDay := c.calendar(true)
	if firstDay == nil {
		return nil
	}
	return []float64{secondsPerDay, secondsPerDay * float64(firstDay(12*(2000+years))-firstDay(12*2000)) / years}
}
