package cli

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
)

// maxTimes bounds the times of one forecast.
const maxTimes = 1 << 20

var datePattern = regexp.MustCompile(`\d-\d\d?-\d`)

// parseQuery reads a query from settings of the form key=value: model, times, grid, points,
// parameters, window, interval and extrapolate, and the data keys that say how to read the input.
func parseQuery(input string, settings ...string) (q experiments.Query, err error) {
	var reading []string
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		items := strings.Split(strings.Trim(value, "[] "), ",")
		switch key = strings.ToLower(key); {
		case key == "model" || key == "models":
			q.Model = strings.Trim(value, "[] ")
		case key == "times" && datePattern.MatchString(value):
			q.Dates = items
		case key == "extrapolate":
			q.Extrapolate, err = parseBool(value)
		case key == "interval":
			q.Interval, err = parseBool(value)
		case key == "window":
			if q.Window, err = strconv.Atoi(value); err != nil || q.Window < 1 {
				err = errors.New("give a number of frames, from 1 on")
			}
		case key == "times":
			q.Times, err = parseTimes(items)
		case key == "grid":
			q.Grid, err = parseGrid(items)
		case key == "points":
			q.Sites = value
		case key == "parameters":
			q.Parameters, err = parseParameters(items)
		case strings.HasPrefix(key, "data."):
			reading = append(reading, setting)
		default:
			err = errors.New("predict takes times, grid, points, model, parameters, window, interval, extrapolate, and data keys such as data.axes, each as key=value")
		}
		if err != nil {
			return q, fmt.Errorf("%s: %w", setting, err)
		}
	}
	q.Input, err = parseFile(input, reading...)
	return q, err
}

func parseBool(text string) (bool, error) {
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("give true or false")
	}
	return value, nil
}

// parseFile returns the options that read a file under overrides such as data.axes=NXYT.
func parseFile(path string, overrides ...string) (formats.Options, error) {
	c, err := config.Load("custom", overrides...)
	if err != nil {
		return formats.Options{}, err
	}
	for _, override := range overrides {
		switch name, _, _ := keys.Split(override); name {
		case "data.fields", "data.axes", "data.periodic", "data.domain", "data.parameters", "data.known", "data.frame_time":
		default:
			if !strings.HasPrefix(name, "data.select.") {
				return formats.Options{}, fmt.Errorf("%s has no bearing on reading a file: remove it; data.select keeps a part of one", name)
			}
		}
	}
	c.Data.Path = path
	return source.FileOptions(c.Data), nil
}

// parseTimes reads numbers, and ranges start:end:step that include their end.
func parseTimes(items []string) (times []float64, err error) {
	for _, item := range items {
		var numbers []float64
		for word := range strings.SplitSeq(item, ":") {
			number, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
			if err != nil {
				numbers = nil
				break
			}
			numbers = append(numbers, number)
		}
		if len(numbers) == 1 {
			times = append(times, numbers[0])
			continue
		}
		if len(numbers) != 3 || !(numbers[2] > 0 && numbers[1] >= numbers[0]) {
			return nil, errors.New("give start:end:step, such as 0:20:0.25, or a list such as 0,1,5")
		}
		steps := math.Floor((numbers[1]-numbers[0])/numbers[2] + 1e-9)
		if !(steps < maxTimes) {
			return nil, fmt.Errorf("that is past the limit of %d times: take a longer step", maxTimes)
		}
		for k := range int(steps) + 1 {
			times = append(times, numbers[0]+float64(k)*numbers[2])
		}
	}
	return times, nil
}

func parseGrid(items []string) (grid []int, err error) {
	for word := range strings.SplitSeq(strings.ToLower(strings.Join(items, "x")), "x") {
		n, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil {
			return nil, errors.New("give the number of points along each axis, such as 256x128")
		}
		grid = append(grid, n)
	}
	return grid, nil
}

func parseParameters(items []string) (map[string]float32, error) {
	values := map[string]float32{}
	for _, item := range items {
		name, text, _ := strings.Cut(item, ":")
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 32)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, errors.New("give name:value for each, such as nu:0.01,force:2")
		}
		values[strings.TrimSpace(name)] = float32(value)
	}
	return values, nil
}
