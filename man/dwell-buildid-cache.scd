Adds, lists and removes the files of the build-id cache, which dwell and perf
share: _$PERF_BUILDID_DIR_, or _~/.debug_. FILES is comma-separated. A file that
is added here stays until it is removed. If one file fails, the others are still
handled, and the status is 1.

# EXAMPLES

```
dwell buildid-cache --add ./server,./server.debug
dwell buildid-cache --missing perf.data
```

# SEE ALSO

*dwell*(1), and _symbols.md_ in dwell's documentation folder.
