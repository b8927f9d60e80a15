Records the kernel's two lock contention tracepoints, and sums the waits by call
path, thread or lock. It needs Linux 5.19 or later, but neither BPF nor lockdep.

Recording is system-wide unless *--per-process*, *-p* or *-t* is given. With one
of those, it also records the program's futex locks; *--no-futex* turns that off.

# EXAMPLES

```
dwell lock record --per-process -- ./server
dwell lock contention
dwell lock contention -b -l -a -- sleep 5
dwell report --weight lock-time
```

# SEE ALSO

*dwell*(1), and _locks.md_ and _user-locks.md_ in dwell's documentation folder.
