Compares two recordings under any weight. Frames are matched by file and function
name, so the two may come from different builds or machines.

# EXAMPLES

```
dwell diff before.data after.data
dwell diff --weight syscall-time --html diff.html before.data after.data
```

# SEE ALSO

*dwell*(1), and _diff.md_ in dwell's documentation folder.
