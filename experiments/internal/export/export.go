// Package export writes trajectories to the file that a user names, as arrays, rows or a picture.
package export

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
	"github.com/fieldcast/fieldcast/experiments/internal/figures"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
)

// A File is a place for trajectories, in the format that its extension names: .nc, .npy, .npz, .csv,
// or a picture of the first trajectory, .png or .gif.
type File struct {
	Path    string
	Channel string // the one that a picture shows; by default the first
}

func (f File) extension() string { return strings.ToLower(filepath.Ext(f.Path)) }

// Check reports, before any work, why the file cannot be written. It must be none of the inputs.
func (f File) Check(inputs ...string) error {
	if !slices.Contains([]string{".nc", ".npy", ".npz", ".csv", ".png", ".gif"}, f.extension()) {
		return fmt.Errorf("--out %s names no format: end it in .nc, .npy, .npz, .csv, .png or .gif", f.Path)
	}
	existing, err := os.Stat(f.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && existing.Mode().IsRegular() {
		for _, pattern := range inputs {
			paths, _ := filepath.Glob(pattern) // reading reports a bad pattern
			for _, path := range append(paths, pattern) {
				if input, err := os.Stat(path); err == nil && existing != nil && os.SameFile(input, existing) {
					return fmt.Errorf("--out %s would replace the input: choose another name", f.Path)
				}
			}
		}
		return folder.Make(filepath.Dir(f.Path))
	}
	return fmt.Errorf("--out %s cannot be written as a file: choose another name", f.Path)
}

// Write writes a set, whole or not at all.
func (f File) Write(log progress.Log, set *datasets.Set) error {
	if err := f.Check(); err != nil {
		return err
	}
	if f.extension() == ".png" || f.extension() == ".gif" {
		return f.drawFirst(log, set)
	}
	if err := formats.Write(f.Path, set); err != nil {
		return err
	}
	shape, axes := formats.Shape(set)
	if f.extension() == ".nc" {
		log.Printf("wrote %s: %s (trajectories: %d, frames: %d)", f.Path, formats.Describe(set.Layout), shape[0], shape[1])
		return nil
	}
	log.Printf("wrote %s: %s of shape %v, with the channels %s", f.Path, axes, shape, strings.Join(set.ChannelNames(), ", "))
	return nil
}

func (f File) drawFirst(log progress.Log, set *datasets.Set) error {
	names, first := set.ChannelNames(), set.Trajectories[0]
	film := figures.Film{Title: "trajectory 0", Layout: set.Layout, Points: first.Points, Times: first.Times}
	if f.Channel != "" {
		if film.Channel = slices.Index(names, f.Channel); film.Channel < 0 {
			return fmt.Errorf("--channel %s: choose from %s", f.Channel, strings.Join(names, ", "))
		}
	}
	film.Strips = []figures.Strip{{Name: names[film.Channel], Values: first.Values}}
	picture := film.PNG
	if f.extension() == ".gif" {
		picture = film.GIF
	}
	if err := folder.Draw(f.Path, picture); err != nil {
		return err
	}
	log.Printf("wrote %s: %s of trajectory 0", f.Path, names[film.Channel])
	return nil
}

// Convert reads trajectories and writes them.
func (f File) Convert(log progress.Log, file formats.Options) error {
	if err := f.Check(file.Path); err != nil {
		return err
	}
	data, err := formats.Load(file)
	if err != nil {
		return err
	}
	defer data.Close()
	source.LogReading(log, file.Path, data)
	return f.Write(log, &data.Set)
}
