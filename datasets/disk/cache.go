package disk

import (
	"fmt"
	"os"
	"path/filepath"
)

// CacheDir returns the folder of cached datasets and scratch files: FIELDCAST_CACHE, or fieldcast
// in the user's cache folder. Anything in it may be deleted while no run is going.
func CacheDir() (string, error) {
	if dir := os.Getenv("FIELDCAST_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder to cache datasets in (%w): set FIELDCAST_CACHE", err)
	}
	return filepath.Join(dir, "fieldcast"), nil
}
