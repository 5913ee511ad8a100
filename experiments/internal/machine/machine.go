// Package machine measures the computer that a run is on: its clocks, its memory and its disks.
package machine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/process"
)

// A Stopwatch measures wall time, and the process's CPU time, which other programs do not inflate.
type Stopwatch struct {
	wall time.Time
	cpu  float64
}

// Start returns a running stopwatch.
func Start() Stopwatch { return Stopwatch{time.Now(), CPUSeconds()} }

// Wall returns the wall time since the start, in seconds.
func (s Stopwatch) Wall() float64 { return time.Since(s.wall).Seconds() }

// CPU returns the CPU time since the start, in seconds.
func (s Stopwatch) CPU() float64 { return CPUSeconds() - s.cpu }

// CPUSeconds returns the CPU time that this process has used, on all cores.
func CPUSeconds() float64 {
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	if err != nil {
		return 0
	}
	return times.User + times.System
}

// Version returns the version of this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Describe names the processor and the system.
func Describe() string {
	text := fmt.Sprintf("%d cores, %s/%s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	if info, err := cpu.Info(); err == nil && len(info) > 0 {
		text = info[0].ModelName + ", " + text
	}
	return text
}

// CheckDisk refuses to write more bytes than there is room for in a folder, which need not exist yet.
func CheckDisk(dir string, bytes float64, remedy string) error {
	usage, err := disk.Usage(dir)
	if parent := filepath.Dir(dir); err != nil && parent != dir {
		return CheckDisk(parent, bytes, remedy)
	}
	if err == nil && bytes > float64(usage.Free) {
		return fmt.Errorf("the data needs %s on disk and %s has %s free: %s", Bytes(bytes), dir, Bytes(float64(usage.Free)), remedy)
	}
	return nil
}

// Bytes writes a number of bytes for people.
func Bytes(bytes float64) string { return humanize.SIWithDigits(bytes, 1, "B") }

// Workers returns the number of threads to use, where 0 asks for every core.
func Workers(asked int) int { return cmp.Or(asked, runtime.GOMAXPROCS(0)) }
