Prints a line for each event in the recording, as perf does.

# EXAMPLES

```
dwell evlist -v
```

# SEE ALSO

*dwell*(1), and _script.md_ in dwell's documentation folder.
