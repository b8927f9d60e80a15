Adds up a recording by function, thread or any other key. *--weight* says what is
added up: periods, time in system calls, waits or allocated bytes.

On a terminal it opens a browser, in which *?* lists the keys. Otherwise it prints
perf's tables and call graphs.

In the browser, *>* follows a row to its longest waits or calls, its files or its
histogram. Enter then leads from a wait to the thread that ended it. *T* shows the
threads over time with the critical path, *a* annotates a function, and *w* changes
the weight.

# EXAMPLES

```
dwell report --stdio --no-children
dwell report --hierarchy --sort comm,dso,sym
dwell report --stdio -F sample,overhead,sym
dwell report --weight syscall-time
dwell report --weight off-cpu --focus handle_request --longer-than 10ms
dwell report --weight wait-chain --during serve --slower-than p99
dwell report --folded | flamegraph.pl >flame.svg
dwell report --html profile.html
dwell report --html profile.html --source
```

# SEE ALSO

*dwell*(1), and _report.md_, _browser.md_ and _branches.md_ in dwell's documentation folder.
