// Package progress tells the user how work is going: with a bar on a terminal, and in plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A Log gets lines of progress. The zero Log discards them.
type Log struct{ Writer io.Writer }

// Printf writes one line.
func (l Log) Printf(format string, args ...any) {
	if l.Writer != nil {
		fmt.Fprintf(l.Writer, format+"\n", args...)
	}
}

const plainProgressEvery = 10 * time.Second

// A Bar shows how far one job has come, and the time left.
type Bar struct {
	log          Log
	name         string
	first, total int
	began, shown time.Time
	bar          *progressbar.ProgressBar // nil unless the log is a terminal
}

// Bar starts to show a job that has done first of its total units.
func (l Log) Bar(name string, first, total int) *Bar {
	p := &Bar{log: l, name: name, first: first, total: total, began: time.Now(), shown: time.Now()}
	if file, ok := l.Writer.(*os.File); ok && term.IsTerminal(int(file.Fd())) && first < total {
		p.bar = progressbar.NewOptions(total-first, progressbar.OptionSetWriter(file), progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return p
}

// Update says that so many units are done. The note follows the count.
func (p *Bar) Update(done int, note string) {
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
	p.log.Printf("%s, %s left", status, Duration(left))
}

// Close takes the bar off the terminal.
func (p *Bar) Close() {
	if p.bar != nil {
		_ = p.bar.Clear() // as in Update
	}
}

// Duration writes a number of seconds for people.
func Duration(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}
