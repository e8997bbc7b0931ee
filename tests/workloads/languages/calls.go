// Calls outer > middle > leaf in goroutines, while the garbage collector has work to do.
package main

import "sync"

type counter struct{ value uint64 }

var kept [][]byte

//go:noinline
func (c *counter) leaf() {
	for i := uint64(0); i < 100000; i++ {
		c.value = c.value*31 + i
	}
}

//go:noinline
func middle(c *counter) { c.leaf() }

//go:noinline
func outer(done *sync.WaitGroup) {
	for i := 0; i < 500; i++ {
		middle(new(counter))
	}
	done.Done()
}

func main() {
	var done sync.WaitGroup
	done.Add(2)
	go outer(&done)
	go outer(&done)
	for i := 0; i < 200000; i++ {
		kept = append(kept[:len(kept)%1000], make([]byte, 500))
	}
	done.Wait()
}
