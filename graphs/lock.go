package graphs

import (
	"runtime"
	"sync"
)

var gorgoniaLock sync.Mutex

// withGorgonia calls f while no other goroutine uses Gorgonia, whose global pools are not safe to
// share. The lock spans a whole build, as that may call stock ops, and a build may start another.
// Go has no reentrant mutex, so a nested call is known by an outer one on its stack.
func withGorgonia(f func()) {
	if !recursing() {
		gorgoniaLock.Lock()
		defer gorgoniaLock.Unlock()
	}
	f()
}

// recursing reports whether the function that calls it is also further up the stack.
func recursing() bool {
	var caller string
	for depth := 1; ; depth++ {
		pc, _, _, ok := runtime.Caller(depth)
		if !ok {
			return false
		}
		if name := runtime.FuncForPC(pc).Name(); depth == 1 {
			caller = name
		} else if name == caller {
			return true
		}
	}
}
