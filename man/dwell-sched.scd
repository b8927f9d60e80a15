Records the scheduler's tracepoints, and shows how long tasks waited for a CPU:
summed for each task by *latency*, turn by turn by *timehist*, and CPU by CPU by
*map*. Recording is
system-wide unless *--per-process*, *-p* or *-t* is given. *sched script* is
*dwell script*.

# EXAMPLES

```
dwell sched record -g -- make
dwell sched latency --sort p99
dwell sched timehist -w --state
dwell report --weight runnable-time
```

# SEE ALSO

*dwell*(1), and _scheduler.md_ in dwell's documentation folder.
