package experiments

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A Lab runs experiments. The zero Lab works in silence.
type Lab struct {
	Log     io.Writer // gets progress: a bar on a terminal, plain lines otherwise
	Command []string  // the command line, to be recorded with the results

	// Donors are run folders from which Compare may copy a finished model rather than train its twin.
	Donors []string
}

// Logf writes one line of progress.
func (l Lab) Logf(format string, args ...any) {
	if l.Log != nil {
		fmt.Fprintf(l.Log, format+"\n", args...)
	}
}

const plainProgressEvery = 10 * time.Second

// A progress shows how far one job has come, and the time left.
type progress struct {
	lab          Lab
	name         string
	first, total int
	began, shown time.Time
	bar          *progressbar.ProgressBar // nil unless the log is a terminal
}

func (l Lab) progress(name string, first, total int) *progress {
	p := &progress{lab: l, name: name, first: first, total: total, began: time.Now(), shown: time.Now()}
	if file, ok := l.Log.(*os.File); ok && term.IsTerminal(int(file.Fd())) && first < total {
		p.bar = progressbar.NewOptions(total-first, progressbar.OptionSetWriter(file), progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return p
}

func (p *progress) update(done int, note string) {
	every := plainProgressEvery
	if p.bar != nil {
		every = 100 * time.Millisecond
	}
	if time.Since(p.shown) < every {
		return
	}
	p.shown = time.Now()
	status := fmt.Sprintf("%s: %d of %d%s", p.name, done, p.total, note)
	if p.bar != nil {
		p.bar.Describe(status)
		_ = p.bar.Set(done - p.first) // a broken terminal should not stop the work
		return
	}
	left := time.Since(p.began).Seconds() * float64(p.total-done) / float64(done-p.first)
	p.lab.Logf("%s, %s left", status, Duration(left))
}

func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Clear() // as in update
	}
}

// Duration writes a number of seconds for people.
func Duration(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}
