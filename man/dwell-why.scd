Runs a command, or watches a process, and shows on one screen where its time
went. It follows each wait to the thread or process that ended the wait.

For a command that ends, it shows the critical path. For a server, it shows the
heaviest chains of waits, leaving out time that threads spent waiting for work.
For a hang, it shows each thread's stack and what the thread is blocked on.

With *--calls* it times a function. It shows the distribution of the calls'
durations, where the slowest 1% spent time that the others did not, and the worst
few calls. *--slower-than* sets another threshold for a slow call. A recording
that times one function gets this answer by default, unless *--no-calls* is given.

The recording is kept, and the last line is the *dwell report* command that has
the same figures. The answer goes to standard error, or with *-i* to standard
output. The exit status is the command's. Nothing is recorded system-wide
without *-a*. With no command, *-p* or *-a*, it reads perf.data.

dwell has the command's Python, Node.js and Java processes export their function
names, unless *--no-runtime-names* is given. It removes the resulting files
afterwards.

# EXAMPLES

```
dwell why make -j2
dwell why -p 1234 sleep 5
dwell why --calls handle_request -p 1234 sleep 30
dwell why -i perf.data --focus handle_request --json
dwell why --html build.html --arguments make -j2
```

# SEE ALSO

*dwell*(1), *dwell-report*(1), and _why.md_ and _runtimes.md_ in dwell's documentation folder.
