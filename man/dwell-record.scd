Samples a command, running processes or the whole system into a file that both
dwell and perf read. With no command it runs until Ctrl-C. Its exit status is
the command's.

The file has mode 0600, since stacks hold secrets. The binaries that were sampled
are kept in the build-id cache, so names stay right after a rebuild.

# EXAMPLES

```
dwell record -g -- ./server
dwell record --call-graph dwarf -p 4242
dwell record -s -e page-faults -- make
dwell record -D 500-1500 -- ./server
dwell record --off-cpu -- ./server
dwell record --runtime-names -- python3 app.py
dwell record --off-cpu --calls handle_request -p 4242
dwell record --keep-last 10s -p 4242
dwell record --keep-last 5s --calls serve --slower-than 50ms -p 4242
```

# SEE ALSO

*dwell*(1), and _record.md_ and _flight-recorder.md_ in dwell's documentation folder.
