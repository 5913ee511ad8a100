package experiments

import (
	"io"

	"github.com/fieldcast/fieldcast/experiments/internal/progress"
)

// A Lab runs experiments. The zero Lab works in silence.
type Lab struct {
	Log     io.Writer // gets progress: a bar on a terminal, plain lines otherwise
	Command []string  // the command line, to be recorded with the results

	// Donors are run folders from which Compare may copy a finished model that has the same settings
	// and data. It refuses to go on if a data file has changed since a donor read it.
	Donors []string
}

func (l Lab) log() progress.Log { return progress.Log{Writer: l.Log} }
