Rewrites a recording for perf, hotspot and scripts. It can store the length of
each wait or system call as a sample's period, or add the names of JIT code,
unwound stacks or build ids. The input and the output may each be a file or a
pipe. The input is never overwritten.

# EXAMPLES

```
dwell inject --sched-stat -i perf.data -o waits.data
perf report -i waits.data --show-total-period -g period
dwell inject --jit -i perf.data -o jitted.data
```

# SEE ALSO

*dwell*(1), and _inject.md_ in dwell's documentation folder.
