Lists the events of this machine that *-e* takes, and the metrics that *stat -M*
takes. Words narrow the list to a kind, or to the names that match.

# EXAMPLES

```
dwell list sw
dwell list 'sched:*'
dwell list --details metric
```

# SEE ALSO

*dwell*(1), and _record.md_ and _counting.md_ in dwell's documentation folder.
