package datasets

import (
	"math/rand/v2"
	"testing"
)

// The days are those that cftime counts from 1970-01-01.
func TestDates(t *testing.T) {
	for _, test := range []struct {
		calendar, date string
		days           float64
	}{
		{"standard", "2024-02-29 12:00:00", 19782.5},
		{"standard", "1582-10-15 00:00:00", -141427},
		{"standard", "1582-10-04 00:00:00", -141428},
		{"standard", "0001-01-01 00:00:00", -719164},
		{"proleptic_gregorian", "0001-01-01 06:00:00", -719161.75},
		{"julian", "1900-02-29 00:00:00", -25509},
		{"noleap", "0001-03-01 00:00:00", -718626},
		{"all_leap", "2023-02-29 18:00:00", 19457.75},
		{"360_day", "1860-02-30 00:00:00", -39541},
	} {
		clock := Clock{Calendar: test.calendar}
		got, err := clock.Time(test.date)
		if err != nil || got != test.days*secondsPerDay || clock.Date(got) != test.date {
			t.Errorf("%s %s is day %v, written %s (%v), want day %v", test.calendar, test.date, got/secondsPerDay, clock.Date(got), err, test.days)
		}
	}
}

func TestDatesRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"} {
		for range 300 {
			clock, want := Clock{Calendar: name}, float64(random.Int64N(8e11)-4e11)/4
			if got, err := clock.Time(clock.Date(want)); err != nil || got != want {
				t.Fatalf("%s: %v is written %s, and read as %v, %v", name, want, clock.Date(want), got, err)
			}
		}
	}
}

func TestDateSpellings(t *testing.T) {
	clock := Clock{Calendar: "standard"}
	for _, date := range []string{"1970-1-2", "1970-01-02 00:00:0.0 UTC", "1970-01-02T01:30+01:30", "1970-01-01 23:30:00 -0030", "1970-01-02 00:00:00 0:00", "1970-01-01 24:00"} {
		if got, err := clock.Time(date); err != nil || got != secondsPerDay {
			t.Errorf("%s is %v, %v, want one day", date, got, err)
		}
	}
	for _, date := range []string{"2023-02-29", "2024-13-01", "2024-01-01 25:00", "01/02/2024", "31-01-2024", "12"} {
		if got, err := clock.Time(date); err == nil {
			t.Errorf("%s is read as %v", date, got)
		}
	}
}
