// Package folder creates, locks and writes into output folders, so that no file is lost or left half written.
package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/fieldcast/fieldcast/datasets/disk"
)

// ErrBusy says that another process is working in a run's folder.
var ErrBusy = errors.New("another process is working there: wait for it, or choose another --out")

// Make creates a folder for output, and makes sure that it can be written to.
func Make(dir string) error {
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(dir, ".probe"); err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write to %s (%w): give --out a writable folder", dir, cause.Err)
	}
	return err
}

// Lock creates a folder and keeps other processes out of it, until this one closes the lock or dies.
func Lock(dir string) (*flock.Flock, error) {
	if err := Make(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("%s: %w", dir, ErrBusy)
	}
	return lock, err
}

// WriteFile replaces a file whole or not at all.
func WriteFile(path string, content []byte) error {
	return disk.WriteAtomic(path, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

// WriteJSON replaces a file with a value's JSON.
func WriteJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(path, append(text, '\n'))
}

// ReadJSON reads a file that holds a "version" no later than the given one.
func ReadJSON(path string, version int, value any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(text, &file) == nil && file.Version > version {
		return fmt.Errorf("%s has format version %d and this release reads up to %d: upgrade fieldcast", path, file.Version, version)
	}
	if file.Version == 0 || json.Unmarshal(text, value) != nil {
		return fmt.Errorf("%s is damaged, or is not fieldcast's: move it away, or choose another folder", path)
	}
	return nil
}

// RefuseChange returns an error if what a folder holds was made with other settings.
func RefuseChange(dir, what string, differences []string) error {
	if len(differences) == 0 {
		return nil
	}
	return fmt.Errorf("%s holds %s with other settings (%s): choose another --out, or delete the old one",
		dir, what, strings.Join(differences[:min(len(differences), 3)], "; "))
}

// Draw replaces a file with what a function writes.
func Draw(path string, picture func(io.Writer) error) error {
	return disk.WriteAtomic(path, func(file *os.File) error { return picture(file) })
}

// Exists reports whether anything has the path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
