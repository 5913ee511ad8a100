package match

import (
	"regexp"
	"slices"
	"strings"
)

// zeroCelsius is 0 °C in kelvin.
const zeroCelsius = 273.15

var (
	temperature = regexp.MustCompile(`^(?:°|deg|degrees?)?[ _]?(?:(k|kelvins?)|c|celsius)$`)
	unitFactor  = regexp.MustCompile(`(/?)\s*([^\s/*.^\d-]+)(?:\^|\*\*)?(-?)(\d*)|[\d.]+(?:e-?\d+)?`)
	metres      = regexp.MustCompile(`^(?:(k)ilo)?met(?:er|re)s?$`)
)

// shiftBetween returns what to add to a value in one unit to have it in another, and whether that is
// all it takes. A unit that is not stated is taken to be the other.
func shiftBetween(from, to string) (shift float64, ok bool) {
	zero := func(unit string) (kelvin float64, ok bool) {
		parts := temperature.FindStringSubmatch(strings.ToLower(unit))
		if parts != nil && parts[1] == "" {
			kelvin = zeroCelsius
		}
		return kelvin, parts != nil
	}
	a, fromTemperature := zero(from)
	b, toTemperature := zero(to)
	if fromTemperature && toTemperature {
		return a - b, true
	}
	return 0, from == "" || to == "" || slices.Equal(factors(from), factors(to))
}

// factors spells a unit in one way, so that "m/s", "m s-1" and "m s**-1" agree.
func factors(unit string) (all []string) {
	for _, parts := range unitFactor.FindAllStringSubmatch(unit, -1) {
		divided, name, negative, power := parts[1] != "", metres.ReplaceAllString(parts[2], "${1}m"), parts[3] != "", parts[4]
		if power == "1" {
			power = ""
		}
		if name == "" {
			name = parts[0] // a number
		} else if divided != negative {
			name = "/" + name
		}
		all = append(all, name+power)
	}
	slices.Sort(all)
	return all
}
