Prints each sample of a recording in time order, as perf does, or hands each to a
Python or Perl script that was written for perf. *script record* _NAME_ records the
events that the named script needs. It records the whole system unless you give
it a command. *script report* _NAME_ runs the script on the recording.

# EXAMPLES

```
dwell script -F comm,tid,time,ip,sym
dwell script --time 10%/2 --comms nginx
dwell script --switch-on probe_app:begin --switch-off probe_app:end
dwell script syscall-counts -- make
dwell script -g python && dwell script -s perf-script.py
```

# SEE ALSO

*dwell*(1), and _script.md_ in dwell's documentation folder.
