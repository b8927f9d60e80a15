package main

type cart struct{ items int }

//go:noinline
func (c *cart) total(depth int) int {
	if depth == 0 {
		return c.items
	}
	return c.total(depth-1) + 1
}

func main() { println((&cart{1}).total(100)) }
