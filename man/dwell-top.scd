Shows where the time goes, as it happens, in the browser of *dwell report* or as
a table at each refresh. It watches a command, processes, threads, a user or
CPUs. With no target it watches the whole system. If you lack permission for
that, it watches your own processes.

With *--weight* it records what that weight needs, and shows waits or system
calls, including those in progress. A sample keeps 7/8 of its weight at each refresh.

In the browser, *p* freezes the table, *a* annotates, *s* saves what is shown as
a recording, *o* shows the command's output, and *?* lists every key. Quitting
ends the command. The exit status is the command's.

# EXAMPLES

```
dwell top -g -p 1234
dwell top --weight off-cpu -p 1234
dwell top --weight syscall-time --stdio -z -- make -j8
```

# SEE ALSO

*dwell*(1), *dwell-report*(1), and _top.md_ in dwell's documentation folder.
