Prints the location of each named symbol in the running kernel, and the module that
it belongs to.

# EXAMPLES

```
dwell kallsyms schedule vfs_read
```

# SEE ALSO

*dwell*(1), and _symbols.md_ in dwell's documentation folder.
