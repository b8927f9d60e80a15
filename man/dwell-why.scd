Runs a command, or watches a process, and says on one screen what its time went
to, following each wait to the thread or process that ended it. A command that
ends gets its critical path. A server gets the heaviest chains of waits, without
the time that threads only waited for work. A hang gets each thread's stack and
what it is blocked on.

With *--calls* it times a function, and gives the distribution of its calls, what
the slowest 1% spent their time on that the others did not, and the worst few.
*--slower-than* chooses the slow ones instead. A recording that times one
function is answered so by itself, unless *--no-calls* is given.

The recording is kept, and the last line is the *dwell report* command that has
the same figures. The answer goes to standard error, or with *-i* to standard
output. The exit status is the command's. Nothing is recorded system-wide
without *-a*. With no command, *-p* or *-a*, it reads perf.data.

A command's Python, Node.js and Java processes are asked to name their functions,
unless *--no-runtime-names* is given. The files that this makes are removed.

# EXAMPLES

```
dwell why make -j2
dwell why -p 1234 sleep 5
dwell why --calls handle_request -p 1234 sleep 30
dwell why -i perf.data --focus handle_request --json
```

# SEE ALSO

*dwell*(1), *dwell-report*(1), and _why.md_ and _runtimes.md_ in dwell's documentation folder.
