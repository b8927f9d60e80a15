Prints a line for each binary in the recording's table of build ids, as perf does.
With *-k* or *-m* it describes the running kernel instead.

# EXAMPLES

```
dwell buildid-list --with-hits
```

# SEE ALSO

*dwell*(1), and _script.md_ in dwell's documentation folder.
