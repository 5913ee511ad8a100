package machine

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"
)

// CheckMemory refuses a job that needs more bytes than the machine has, or than this process may use.
func CheckMemory(job string, bytes float64, remedy string) error {
	limit, holder := math.Inf(1), ""
	lower := func(bytes float64, name string) {
		if bytes < limit {
			limit, holder = bytes, name
		}
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		lower(float64(memory.Total), "this machine has")
	}
	lower(cgroupLimit(os.DirFS("/")), "this container or job may use")
	rlimits, _ := (&process.Process{Pid: int32(os.Getpid())}).RlimitUsage(true) // none but on Linux
	for _, r := range rlimits {
		if r.Resource == process.RLIMIT_AS || r.Resource == process.RLIMIT_DATA {
			lower(float64(r.Soft)-float64(r.Used), "ulimit leaves")
		}
	}
	if bytes > limit {
		return fmt.Errorf("%s needs about %s of memory and %s %s: %s", job, Bytes(bytes), holder, Bytes(max(0, limit)), remedy)
	}
	return nil
}

// cgroupLimit returns the lowest memory limit of the process's control groups and their parents, or +Inf.
func cgroupLimit(root fs.FS) float64 {
	limit := math.Inf(1)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // none but on Linux
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		mount, file := "sys/fs/cgroup", "memory.max"
		if strings.Contains(controllers, "memory") { // cgroup v1
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for dir := path.Join(mount, path.Clean("/"+group)); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
			text, _ := fs.ReadFile(root, path.Join(dir, file)) // no file, like "max", is no limit
			if bytes, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
				limit = min(limit, bytes)
			}
		}
	}
	return limit
}
