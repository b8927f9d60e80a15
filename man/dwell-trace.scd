Prints a line for each system call, or a summary, to standard error. It traces
live, or reads a recording that *trace record* or perf made.

# EXAMPLES

```
dwell trace -s -- make
dwell trace record -g -- ./server
dwell trace -i perf.data --failure
```

# SEE ALSO

*dwell*(1), and _system-calls.md_ in dwell's documentation folder.
