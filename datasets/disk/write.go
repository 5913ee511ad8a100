package disk

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// A temporary file is named after its target, with this and eight random characters.
const partial = ".partial-"

// WriteAtomic lets write fill a temporary file beside path and then renames it to path. Readers
// see the old file or the new one, and a failure leaves the old one in place.
func WriteAtomic(path string, write func(*os.File) error) error {
	file, err := os.OpenFile(path+partial+rand.Text()[:8], os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// RemoveLeftovers deletes the temporary files that killed writers of path left behind or, if path
// is a folder, those of every file in it. The caller must know that no writer is at work.
func RemoveLeftovers(path string) error {
	dir, prefix := filepath.Dir(path), filepath.Base(path)+partial
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		dir, prefix = path, ""
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && strings.Contains(entry.Name(), partial) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
