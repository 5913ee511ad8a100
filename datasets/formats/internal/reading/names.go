package reading

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
)

// roles lists what people call the coordinate, the dimension or the column of each axis, the likeliest first.
var roles = map[byte][]string{
	'N': {"trajectory", "trajectories", "trajectory_id", "traj", "sample", "samples", "run", "run_id", "case",
		"simulation", "sim", "episode", "member", "ensemble", "realization", "realisation", "batch"},
	'T': {"t", "time", "times", "t-coordinate", "tt", "tspan", "valid_time", "timestamp", "datetime", "date", "frame"},
	'X': {"x", "x-coordinate", "xx", "lon", "longitude"},
	'Y': {"y", "y-coordinate", "yy", "lat", "latitude"},
	'Z': {"z", "z-coordinate"},
	'P': {"point", "point_id", "sensor", "sensor_id", "station", "station_id", "node", "cell", "probe", "id", "index"},
	'C': {"channel", "component", "variable", "field"},
}

// Role returns the axis that a name stands for, or 0.
func Role(name string) byte {
	name = strings.ToLower(path.Base(name))
	for letter, names := range roles {
		if slices.Contains(names, name) {
			return letter
		}
	}
	return 0
}

// Likelier reports whether a is a likelier name than b for the axis that both stand for. T, which
// is often the temperature, is the least likely.
func Likelier(a, b string) bool {
	rank := func(name string) int {
		if name = path.Base(name); name == "T" {
			return math.MaxInt
		}
		return slices.Index(roles[Role(name)], strings.ToLower(name))
	}
	return rank(a) < rank(b)
}

// AxisName returns the name of the axis with a letter, as the keys of a config spell it.
func AxisName(letter byte) string { return strings.ToLower(string(letter)) }

// Matches reports whether a user's word names an array: by its path or by the end of it.
func Matches(word, name string) bool {
	word, name = strings.ToLower(strings.TrimPrefix(word, "/")), strings.ToLower(name)
	return word != "" && (word == name || strings.HasSuffix(name, "/"+word))
}

// Only returns the letters of axes that are among those given, in the order of the latter.
func Only(axes, letters string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(axes, r) {
			return r
		}
		return -1
	}, letters)
}

var digits = regexp.MustCompile(`[0-9]+`)

// NaturalOrder sorts run2 before run10.
func NaturalOrder(a, b string) int { return strings.Compare(padNumbers(a), padNumbers(b)) }

func padNumbers(name string) string {
	return digits.ReplaceAllStringFunc(name, func(n string) string { return strings.Repeat("0", max(0, 20-len(n))) + n })
}
