package sweepfolder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/internal/folder"
)

// pathKeys are the keys that name data files.
var pathKeys = []string{"data.path", "data.validation_path", "data.test_path", "data.initial"}

// makeAbsolute resolves a run's paths, so that it finds its data from any working folder.
func (run Run) makeAbsolute() (err error) {
	for _, key := range pathKeys {
		if run.Settings[key] != "" && err == nil {
			run.Settings[key], err = filepath.Abs(run.Settings[key])
		}
	}
	return err
}

// paths returns the files, or patterns of files, that a run reads.
func (run Run) paths() []string {
	var paths []string
	for _, key := range pathKeys {
		if path := run.Settings[key]; path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// TakeFingerprints records what each run's data files hold now.
func (p *Plan) TakeFingerprints() (err error) {
	known := fingerprints{}
	for i := 0; i < len(p.Runs) && err == nil; i++ {
		p.Runs[i].Fingerprint, err = known.of(p.Runs[i])
	}
	return err
}

// CheckData refuses runs whose data files no longer hold what they held when the sweep was planned.
// Files that are gone contradict nothing, so that a sweep can be read away from its data.
func (p *Plan) CheckData(runs ...Run) error {
	known := fingerprints{}
	for _, run := range runs {
		now, err := known.of(run)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := p.checkFingerprint(run, now); err != nil {
			return err
		}
	}
	return nil
}

// checkFingerprint refuses a stored run whose files now have another fingerprint.
func (p *Plan) checkFingerprint(run Run, now string) error {
	if run.Fingerprint == now {
		return nil
	}
	if run.Fingerprint == "" {
		return p.checkAgainstCheckpoints(run)
	}
	return fmt.Errorf("%s has changed since the sweep in %s began, so its results are of other data: restore the file, or sweep the new one with another --out",
		strings.Join(run.paths(), " or "), p.Dir)
}

// fingerprints holds those of runs by their paths, so that files that runs share are read once.
type fingerprints map[string]string

// of returns a hash of a run's data files, or "" if it has none. It takes in the bytes rather than
// the values read from them, so that it covers every split and selection, and needs no reader.
func (known fingerprints) of(run Run) (string, error) {
	paths := run.paths()
	key := fmt.Sprintf("%q", paths)
	if paths == nil || known[key] != "" {
		return known[key], nil
	}
	hash := sha256.New()
	for _, path := range paths {
		files, _ := filepath.Glob(path) // a bad pattern is a plain name
		if files == nil || folder.Exists(path) {
			files = []string{path}
		}
		for _, file := range files {
			if err := copyFile(hash, file); err != nil {
				return "", err
			}
		}
	}
	known[key] = fmt.Sprintf("%x", hash.Sum(nil))
	return known[key], nil
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
