// Spends half of its time in the runtime on the thread's own stack, and half in C.
package main

// static void burn(void) { for (volatile long i = 0; i < 100000; i++); }
import "C"

import (
	"runtime"
	"syscall"
)

func usedMicroseconds() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Sec*1e6 + usage.Utime.Usec
}

//go:noinline
func walker() {
	var callers [16]uintptr
	for i := 0; i < 1000; i++ {
		runtime.Callers(0, callers[:])
	}
}

//go:noinline
func caller() { C.burn() }

func main() {
	for usedMicroseconds() < 200000 {
		walker()
	}
	for usedMicroseconds() < 400000 {
		caller()
	}
}
