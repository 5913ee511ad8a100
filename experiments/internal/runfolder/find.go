package runfolder

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/bundled"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
)

// Find returns the checkpoints of a run folder, of one checkpoint file, or that come with a preset, and the
// config file or preset that goes with them, if any. Of a folder and a preset of one name, the folder wins
// if it holds checkpoints.
func Find(name string) (found Checkpoints, configSource string, err error) {
	switch info, missing := os.Stat(name); {
	case missing == nil && !info.IsDir():
		file, err := ReadCheckpoint(os.DirFS(filepath.Dir(name)), filepath.Dir(name), filepath.Base(name))
		if err != nil {
			return nil, "", err
		}
		return Checkpoints{file.Model: file}, "", nil
	case missing == nil:
		if saved := filepath.Join(name, ConfigFile); folder.Exists(saved) {
			configSource = saved
		}
		if found, err = ReadCheckpoints(os.DirFS(name), name); err != nil || len(found) > 0 {
			return found, configSource, err
		}
	}
	if !slices.Contains(bundledPresets(), name) {
		return nil, "", fmt.Errorf("%s holds no trained model: give the --out folder of `compare` or `train`, a checkpoint, or one of the bundled runs %v",
			name, bundledPresets())
	}
	files, _ := fs.Sub(bundled.Files, name) // a valid path, as bundledPresets listed it
	found, err = ReadCheckpoints(files, name)
	return found, name, err
}

// bundledPresets returns the presets whose trained weights come with the program.
func bundledPresets() []string {
	files, _ := fs.Glob(bundled.Files, "*/*"+checkpoint.Extension) // the pattern is valid
	for i, file := range files {
		files[i] = path.Dir(file)
	}
	return slices.Compact(files)
}
