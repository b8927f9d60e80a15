Tells a script whether dwell does what an optional feature gives perf. A name is
one that *dwell version --build-options* lists, or its macro. The exit status is
0 if every one is on.

# EXAMPLES

```
dwell check feature -q libpython && dwell script -s count.py
```

# SEE ALSO

*dwell*(1), and _as-perf.md_ in dwell's documentation folder.
