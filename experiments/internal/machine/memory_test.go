package machine

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestTheLowestCgroupLimitCounts(t *testing.T) {
	for groups, want := range map[string]float64{
		"0::/job/step\n":                  2000,
		"5:cpu:/job\n4:memory:/outside\n": 3000, // a container sees its own group as the root
		"0::/\n":                          math.Inf(1),
		"":                                math.Inf(1),
	} {
		root := fstest.MapFS{
			"proc/self/cgroup":                           {Data: []byte(groups)},
			"sys/fs/cgroup/job/memory.max":               {Data: []byte("2000\n")},
			"sys/fs/cgroup/job/step/memory.max":          {Data: []byte("max\n")},
			"sys/fs/cgroup/memory/memory.limit_in_bytes": {Data: []byte("3000\n")},
		}
		if got := cgroupLimit(root); got != want {
			t.Errorf("%q: got %g, want %g", groups, got, want)
		}
	}
}
