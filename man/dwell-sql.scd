Runs SQLite's SQL on one recording or several. The tables hold samples, stacks,
threads, system calls, waits, kernel allocations, counter intervals and the
fields of each tracepoint; *--schema* lists them. dwell builds only the tables that
the query uses.

# EXAMPLES

```
dwell sql "select name, sum(duration) from syscalls group by 1"
dwell sql --csv "select comm, percentile(duration, 99) from waits group by 1"
dwell sql -i before.data -i after.data -f queries.sql
```

# SEE ALSO

*dwell*(1), *dwell-data*(1), and _sql.md_ and _fleet.md_ in dwell's documentation
folder.
