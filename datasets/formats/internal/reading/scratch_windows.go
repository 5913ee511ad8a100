package reading

import (
	"os"

	"golang.org/x/sys/windows"
)

// createScratch creates a file that lasts only as long as it is open or mapped.
func createScratch(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
