package choice

import (
	"maps"
	"os"
	"path/filepath"

	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
)

// RefitDir returns the folder in which a run keeps the models that have gone on to learn from the validation split.
func RefitDir(dir string) string { return filepath.Join(dir, "refit") }

// ReadRefits returns the finished checkpoints in a run's [RefitDir].
func ReadRefits(dir string) (runfolder.Checkpoints, error) {
	refits, err := runfolder.ReadCheckpoints(os.DirFS(RefitDir(dir)), RefitDir(dir))
	maps.DeleteFunc(refits, func(_ string, file *checkpoint.File) bool { return !file.Finished() })
	return refits, err
}
