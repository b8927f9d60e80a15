Packs the binaries, debug files, JIT maps and kernel symbols that are needed to
name a recording's samples, so that it gives the same output on another machine.

# EXAMPLES

```
dwell archive perf.data
mkdir names && tar -xf perf.data.tar.zst -C names
dwell report --symfs names
```

# SEE ALSO

*dwell*(1), and _symbols.md_ in dwell's documentation folder.
