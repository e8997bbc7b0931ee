// Moves pointers while the collector runs, which keeps its workers and its write barrier busy.
package main

import (
	"runtime"
	"syscall"
)

var cells [1 << 16]*[2]*int

//go:noinline
func rotate() {
	for i := range cells[1:] {
		cells[i], cells[i+1] = cells[i+1], cells[i]
	}
}

func collect() {
	for {
		runtime.GC()
	}
}

func main() {
	for i := range cells {
		cells[i] = new([2]*int)
	}
	go collect()
	var usage syscall.Rusage
	for usage.Utime.Nano() < 400e6 {
		rotate()
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}
