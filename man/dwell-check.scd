Tells a script whether dwell has the equivalent of one of perf's optional
features. Give a name that *dwell version --build-options* lists, or the
feature's macro. The exit status is 0 if all of the named features are on.

# EXAMPLES

```
dwell check feature -q libpython && dwell script -s count.py
```

# SEE ALSO

*dwell*(1), and _as-perf.md_ in dwell's documentation folder.
