# The programs of docs/tutorial.md. Without inlining, each function of theirs keeps its own frame.
CFLAGS = -O1 -g -fno-inline -pthread
OUTPUTS = import bank server primes tables.o

all: $(OUTPUTS)

clean:
	rm -f $(OUTPUTS) perf.data perf.data.old *.html

.PHONY: all clean
