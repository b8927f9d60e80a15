// Goroutines call `timed`, inside which their stacks grow and they sleep, and so change threads.
package main

import (
	"fmt"
	"time"
)

//go:noinline
func deepen(depth int) int {
	var room [64]int
	room[depth%64] = depth
	if depth == 0 {
		time.Sleep(time.Millisecond)
		return 0
	}
	return deepen(depth-1) + room[depth%64]
}

//go:noinline
func timed(depth int) int {
	return deepen(depth) + 1
}

func main() {
	sums := make(chan int)
	for i := 0; i < 8; i++ {
		go func() {
			sum := 0
			for call := 1; call <= 5; call++ {
				sum += timed(call * 100)
			}
			sums <- sum
		}()
	}
	total := 0
	for i := 0; i < 8; i++ {
		total += <-sums
	}
	fmt.Println("total", total)
}
