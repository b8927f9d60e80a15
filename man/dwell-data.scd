Converts a recording for other tools: trace viewers, profile stores and databases.
The output appears whole or not at all, and an existing one is kept unless
*--force* is given.

# EXAMPLES

```
dwell data convert --to-ctf trace
dwell data convert --to-pprof cpu.pb.gz
dwell data convert --to-parquet fleet
```

# SEE ALSO

*dwell*(1), and _convert.md_ in dwell's documentation folder.
