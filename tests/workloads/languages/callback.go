// Spends its time in Go that C has called.
package main

// #cgo CFLAGS: -O0
// extern void back(void);
// static inline void through_c(void) { back(); }
import "C"

import "syscall"

var sum int

//go:noinline
//export back
func back() {
	for i := 0; i < 1000000; i++ {
		sum += i
	}
}

func main() {
	var usage syscall.Rusage
	for usage.Utime.Nano() < 200e6 {
		C.through_c()
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}
