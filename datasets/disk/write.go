package disk

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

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

// RemoveLeftovers deletes the temporary files that killed writers of path left behind. The caller
// must know that no writer is at work.
func RemoveLeftovers(path string) error {
	entries, err := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(path)+partial) {
			err = errors.Join(err, os.Remove(filepath.Join(filepath.Dir(path), entry.Name())))
		}
	}
	return err
}
