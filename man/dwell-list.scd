Lists the events of this machine that *-e* takes, and the metrics that *stat -M*
takes. Arguments narrow the list to one kind of event, or to matching names.

# EXAMPLES

```
dwell list sw
dwell list 'sched:*'
dwell list --details metric
```

# SEE ALSO

*dwell*(1), and _record.md_ and _counting.md_ in dwell's documentation folder.
