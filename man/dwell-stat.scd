Counts events in a command, running processes or the whole system, and prints the
counts to standard error. *stat record* stores them too, and *stat report* prints
them again.

# EXAMPLES

```
dwell stat -- make
dwell stat -e cycles:u,instructions:u -a -I 1000 record
dwell stat -M insn_per_cycle,branch_miss_rate --metric-only -- make
dwell stat report --per-socket
```

# SEE ALSO

*dwell*(1), and _counting.md_ in dwell's documentation folder.
