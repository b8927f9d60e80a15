Records the scheduler's tracepoints, and shows how long tasks waited for a CPU.
*latency* sums the waits of each task, *timehist* shows each turn that a task had
on a CPU, and *map* shows what ran on each CPU.

Recording is system-wide unless *--per-process*, *-p* or *-t* is given. *sched script* is
*dwell script*.

*sched stats* shows how much the counters in _/proc/schedstat_ rose, in the whole
system, while a command ran or until Ctrl-C. *stats record* keeps the two readings
in a file, *stats report* shows one, and *stats diff* compares two (default:
_perf.data.old_ and _perf.data_). If kernel.sched\_schedstats is 0, dwell sets it
to 1 for the run, which needs root.

# EXAMPLES

```
dwell sched record -g -- make
dwell sched latency --sort p99
dwell sched timehist -w --state
dwell report --weight runnable-time
dwell sched stats -v -- make
```

# SEE ALSO

*dwell*(1), and _scheduler.md_ in dwell's documentation folder.
