package formats

import (
	"path"
	"slices"
	"strings"
)

// roles lists what people call the coordinate, the dimension or the column of each axis.
var roles = map[byte][]string{
	'N': {"trajectory", "trajectories", "trajectory_id", "traj", "sample", "samples", "run", "run_id", "case",
		"simulation", "sim", "episode", "member", "ensemble", "realization", "realisation", "batch"},
	'T': {"t", "time", "times", "t-coordinate", "tspan", "valid_time", "timestamp", "datetime", "date", "frame"},
	'X': {"x", "x-coordinate", "lon", "longitude"},
	'Y': {"y", "y-coordinate", "lat", "latitude"},
	'Z': {"z", "z-coordinate"},
	'P': {"point", "point_id", "sensor", "sensor_id", "station", "station_id", "node", "cell", "probe", "id", "index"},
	'C': {"channel", "component", "variable", "field"},
}

// pointArrays lists the names of an array of [point, axis].
var pointArrays = []string{"points", "coords", "coordinates", "pos", "positions"}

// role returns the axis that a name stands for, or 0.
func role(name string) byte {
	name = strings.ToLower(path.Base(name))
	for letter, names := range roles {
		if slices.Contains(names, name) {
			return letter
		}
	}
	return 0
}

// matches reports whether a user's word names an array: by its path or by the end of it.
func matches(word, name string) bool {
	word, name = strings.ToLower(strings.TrimPrefix(word, "/")), strings.ToLower(name)
	return word != "" && (word == name || strings.HasSuffix(name, "/"+word))
}

// only returns the letters of axes that are among those given, in the order of the latter.
func only(axes, letters string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(axes, r) {
			return r
		}
		return -1
	}, letters)
}

// without returns axes less one letter.
func without(axes, letter string) string { return strings.ReplaceAll(axes, letter, "") }
