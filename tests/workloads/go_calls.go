// Spends its time in main > outer > churn, where two levels of calls are inlined.
package main

var sink int

func mix(x, i int) int { return x*31 + i }

func twice(x, i int) int {
	return mix(mix(x, i), i)
}

//go:noinline
func churn(rounds int) {
	for i := 0; i < rounds; i++ {
		sink = twice(sink, i)
	}
}

//go:noinline
func outer() {
	for i := 0; i < 20; i++ {
		churn(1000000)
	}
}

func main() {
	outer()
}
