Prints each sample of a recording in time order, as perf does, or hands each to a
Python or Perl script that was written for perf.

# EXAMPLES

```
dwell script -F comm,tid,time,ip,sym
dwell script --time 10%/2 --comms nginx
dwell script -g python && dwell script -s perf-script.py
```

# SEE ALSO

*dwell*(1), and _script.md_ in dwell's documentation folder.
