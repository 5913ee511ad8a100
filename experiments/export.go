package experiments

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/figures"
)

// An Output is a file for trajectories, in the format that its extension names: .npy, .npz, .csv,
// or a picture of the first trajectory, .png or .gif.
type Output struct {
	Path    string
	Channel string // the one that a picture shows; by default the first
}

var savers = map[string]func(string, *datasets.Set) error{".npy": formats.SaveNPY, ".npz": formats.SaveNPZ, ".csv": formats.SaveCSV}

func (o Output) extension() string { return strings.ToLower(filepath.Ext(o.Path)) }

// Check reports, before any work, why the file cannot be written. It must be none of the inputs.
func (o Output) Check(inputs ...string) error {
	if savers[o.extension()] == nil && o.extension() != ".png" && o.extension() != ".gif" {
		return fmt.Errorf("--out %s names no format: end it in .npy, .npz, .csv, .png or .gif", o.Path)
	}
	existing, err := os.Stat(o.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && existing.Mode().IsRegular() {
		for _, pattern := range inputs {
			paths, _ := formats.Files(pattern) // reading reports a missing input
			for _, path := range paths {
				if input, err := os.Stat(path); err == nil && existing != nil && os.SameFile(input, existing) {
					return fmt.Errorf("--out %s would replace the input: choose another name", o.Path)
				}
			}
		}
		return MakeFolder(filepath.Dir(o.Path))
	}
	return fmt.Errorf("--out %s cannot be written as a file: choose another name", o.Path)
}

// Export writes a set, whole or not at all.
func (l Lab) Export(set *datasets.Set, o Output) error {
	if err := o.Check(); err != nil {
		return err
	}
	save := savers[o.extension()]
	if save == nil {
		return l.drawFirst(set, o)
	}
	if err := save(o.Path, set); err != nil {
		return err
	}
	shape, axes := formats.Shape(set)
	l.Logf("wrote %s: %s of shape %v, with the channels %s", o.Path, axes, shape, strings.Join(formats.ChannelNames(set.Layout), ", "))
	return nil
}

func (l Lab) drawFirst(set *datasets.Set, o Output) error {
	names, first := formats.ChannelNames(set.Layout), set.Trajectories[0]
	film := figures.Film{Title: "trajectory 0", Layout: set.Layout, Points: first.Points, Times: first.Times}
	if o.Channel != "" {
		if film.Channel = slices.Index(names, o.Channel); film.Channel < 0 {
			return fmt.Errorf("--channel %s: choose from %s", o.Channel, strings.Join(names, ", "))
		}
	}
	film.Strips = []figures.Strip{{Name: names[film.Channel], Values: first.Values}}
	picture := film.PNG
	if o.extension() == ".gif" {
		picture = film.GIF
	}
	if err := draw(o.Path, picture); err != nil {
		return err
	}
	l.Logf("wrote %s: %s of trajectory 0", o.Path, names[film.Channel])
	return nil
}

// Convert reads trajectories and writes them in another format.
func (l Lab) Convert(file formats.Options, o Output) error {
	if err := o.Check(file.Path); err != nil {
		return err
	}
	data, err := formats.Load(file)
	if err != nil {
		return err
	}
	defer data.Close()
	l.Logf("%s", summarise(file.Path, data))
	return l.Export(&data.Set, o)
}
