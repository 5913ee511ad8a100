package experiments

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"
)

// A stopwatch measures wall time, and the process's CPU time, which other programs do not inflate.
type stopwatch struct {
	wall time.Time
	cpu  float64
}

func startStopwatch() stopwatch { return stopwatch{time.Now(), cpuSeconds()} }

func (s stopwatch) seconds() (wall, cpu float64) {
	return time.Since(s.wall).Seconds(), cpuSeconds() - s.cpu
}

func cpuSeconds() float64 {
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

func describeMachine() string {
	text := fmt.Sprintf("%d cores, %s/%s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	if info, err := cpu.Info(); err == nil && len(info) > 0 {
		text = info[0].ModelName + ", " + text
	}
	return text
}

// checkMemory refuses a job that needs more bytes than the machine has.
func checkMemory(job string, bytes float64, remedy string) error {
	if memory, err := mem.VirtualMemory(); err == nil && bytes > float64(memory.Total) {
		return fmt.Errorf("%s needs about %s of memory and this machine has %s: %s", job, size(bytes), size(float64(memory.Total)), remedy)
	}
	return nil
}

// checkDisk refuses to write more bytes than there is room for in a folder, which need not exist yet.
func checkDisk(dir string, bytes float64, remedy string) error {
	usage, err := disk.Usage(dir)
	if parent := filepath.Dir(dir); err != nil && parent != dir {
		return checkDisk(parent, bytes, remedy)
	}
	if err == nil && bytes > float64(usage.Free) {
		return fmt.Errorf("the data needs %s on disk and %s has %s free: %s", size(bytes), dir, size(float64(usage.Free)), remedy)
	}
	return nil
}

func size(bytes float64) string { return humanize.SIWithDigits(bytes, 1, "B") }
