// Stops the world again and again, which preempts a busy goroutine at the check of its stack.
package main

import (
	"runtime"
	"sync/atomic"
	"time"
)

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return 1
	}
	return descend(depth-1) + 1
}

func main() {
	runtime.GOMAXPROCS(2)
	var rounds int64
	go func() {
		for {
			atomic.AddInt64(&rounds, int64(descend(20)))
		}
	}()
	for i := 0; i < 100; i++ {
		for before := atomic.LoadInt64(&rounds); atomic.LoadInt64(&rounds) == before; {
			time.Sleep(100 * time.Microsecond)
		}
		var statistics runtime.MemStats
		runtime.ReadMemStats(&statistics)
	}
}
