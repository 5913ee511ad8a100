package experiments

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
)

// Generate writes a config's dataset into a folder as train.npy and test.npy, leaving out an empty
// split. With data.initial it writes test.npy alone.
func (l Lab) Generate(ctx context.Context, c config.Config, dir string) error {
	if c.Data.Name == "" {
		return errors.New("this config reads a file, so there is nothing to generate: use `fieldcast convert`")
	}
	data, err := l.newSolved(c.Data)
	if err != nil {
		return err
	}
	var parts []part
	var bytes float64
	for _, split := range []solvers.Split{solvers.Train, solvers.Test} {
		if p := (part{split, data.count(split), data.Frames}); p.count > 0 && (data.initial == nil || split == solvers.Test) {
			parts, bytes = append(parts, p), bytes+float64(data.request(p).Bytes())
		}
	}
	if len(parts) == 0 {
		return errors.New("data.train and data.test are both 0: give one of them at least 1 trajectory")
	}
	if err := data.check(parts); err != nil {
		return err
	}
	if err := checkDisk(dir, bytes, lessData); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, configFile)); err == nil {
		return fmt.Errorf("%s holds a run: choose another --out", dir)
	}
	if err := claimDataset(c, dir); err != nil {
		return err
	}
	for _, p := range parts {
		set, err := data.load(ctx, p)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, string(p.split)+".npy")
		if err := formats.SaveNPY(path, set); err != nil {
			return err
		}
		l.Logf("wrote %s: %d trajectories of %d frames", path, p.count, p.frames)
	}
	return nil
}

// claimDataset records in a folder which dataset it holds, and refuses one that holds other data.
func claimDataset(c config.Config, dir string) error {
	record := config.Defaults()
	record.Data = c.Data
	path := filepath.Join(dir, "dataset.yaml")
	if old, err := config.Read(path); err == nil {
		return RefuseChange(dir, "a dataset", record.Differences(&old))
	}
	for _, name := range []string{"train.npy", "test.npy"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s already has a %s: delete it, or choose another --out", dir, name)
		}
	}
	if err := MakeFolder(dir); err != nil {
		return err
	}
	return WriteFile(path, record.YAML("data"))
}
