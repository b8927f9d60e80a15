Rewrites a recording so that perf, hotspot and scripts see the length of each wait
or system call as a sample's period, the names of JIT code, unwound stacks or
build ids. Either side may be a file or a pipe. The input is never overwritten.

# EXAMPLES

```
dwell inject --sched-stat -i perf.data -o waits.data
perf report -i waits.data --show-total-period -g period
dwell inject --jit -i perf.data -o jitted.data
```

# SEE ALSO

*dwell*(1), and _inject.md_ in dwell's documentation folder.
