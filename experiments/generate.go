package experiments

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
)

// Generate writes a config's dataset into a folder as train.npy and test.npy, leaving out an empty
// split. With data.initial it writes test.npy alone.
func (l Lab) Generate(ctx context.Context, c config.Config, dir string) error {
	if c.Data.Name == "" {
		return errors.New("this config reads a file, so there is nothing to generate: use `fieldcast convert`")
	}
	data, err := source.NewSolver(l.log(), c.Data)
	if err != nil {
		return err
	}
	var parts []source.Part
	var bytes float64
	for _, split := range []solvers.Split{solvers.Train, solvers.Test} {
		if p := (source.Part{Split: split, Count: data.Count(split), Frames: data.Frames}); p.Count > 0 && (data.Initial == "" || split == solvers.Test) {
			size, _, _ := data.Request(p).Size() // Check reports any fault
			parts, bytes = append(parts, p), bytes+float64(size)
		}
	}
	if len(parts) == 0 {
		return errors.New("data.train and data.test are both 0: give one of them at least 1 trajectory")
	}
	if err := data.Check(parts); err != nil {
		return err
	}
	if err := machine.CheckDisk(dir, bytes, source.LessData); err != nil {
		return err
	}
	if folder.Exists(filepath.Join(dir, runfolder.ConfigFile)) {
		return fmt.Errorf("%s holds a run: choose another --out", dir)
	}
	if err := recordDataset(c, dir); err != nil {
		return err
	}
	for _, p := range parts {
		set, err := data.Load(ctx, p)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, string(p.Split)+".npy")
		if err := formats.Write(path, set); err != nil {
			return err
		}
		l.log().Printf("wrote %s: %d trajectories of %d frames", path, p.Count, p.Frames)
	}
	return nil
}

// recordDataset records in a folder which dataset it holds, and refuses one that holds other data.
func recordDataset(c config.Config, dir string) error {
	record := config.Defaults()
	record.Data = c.Data
	path := filepath.Join(dir, "dataset.yaml")
	if old, err := config.Read(path); err == nil {
		return folder.RefuseChange(dir, "a dataset", keys.Of(&record).Differences(keys.Of(&old)))
	}
	for _, name := range []string{"train.npy", "test.npy"} {
		if folder.Exists(filepath.Join(dir, name)) {
			return fmt.Errorf("%s already has a %s: delete it, or choose another --out", dir, name)
		}
	}
	if err := folder.Make(dir); err != nil {
		return err
	}
	return folder.WriteFile(path, keys.Of(&record).In("data").YAML())
}
