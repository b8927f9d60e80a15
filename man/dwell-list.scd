Lists the events of this machine that *-e* takes. Words narrow the list to a kind
of event, or to the names that match.

# EXAMPLES

```
dwell list sw
dwell list 'sched:*'
```

# SEE ALSO

*dwell*(1), and _record.md_ in dwell's documentation folder.
